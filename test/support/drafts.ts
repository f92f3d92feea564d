import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import { serveGitHub } from "./github.ts";
import { installed } from "./sandbox.ts";
import { CONFIG } from "./scaffold.ts";

/** A box whose pushed pack has this `publish` policy, and its stand-in for GitHub. */
export async function withPolicy(publish) {
  const box = await installed();
  box.edit(CONFIG, (text) => text.replace("# publish: ask", `publish: ${publish}`));
  box.commit("policy");
  box.git("push", "-q");
  return { box, github: await serveGitHub(box) };
}

/** Makes a branch with one commit, and returns the commit. */
export function work(box, branch = "feat", file = "feature.txt") {
  box.git("switch", "-q", "-C", branch);
  box.write(file, `${file}\n`);
  box.commit(`Add ${file}`);
  return box.git("rev-parse", "HEAD");
}

/** Runs the installed gh shim as the guard does, without the cost of starting Copilot. */
export function shim(box, args, more = {}) {
  const find = (name) => realpathSync(which.sync(name, { path: box.env.PATH }));
  const program = join(dirname(find("agent-patterns")), "gh.mjs");
  const env = { AGENT_PATTERNS_GUARD: join(box.folder, "launch"), ...more.env };
  return box.spawn("node", [program, more.gh ?? find("gh"), ...args], { ...more, env });
}

/** Queues the current branch, and returns the item's id. */
export async function queueDraft(box, ...flags) {
  const { stdout } = await shim(box, ["pr", "create", "--draft", "--fill", ...flags], { reject: true });
  return /review approve (\w+)/.exec(stdout)[1];
}

export const remoteTip = (box, branch) =>
  box.git("--git-dir", box.remote, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);

export const itemsOf = async (box, more) => (await box.json(["review", "--all"], more)).items;
