import { join } from "node:path";
import which from "which";
import { ghScript } from "../../src/guard/gh-commands.ts";
import { layersView } from "../../src/guard/guard.ts";
import { fill } from "../../src/platform/templates.ts";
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

/** Runs the guard's gh as a role's shell does, without the cost of starting Copilot. */
export function shim(box, args, more = {}) {
  const folder = join(box.folder, "shim");
  const gh = more.gh ?? which.sync("gh", { path: box.env.PATH });
  box.write(join(folder, "guard.sh"), fill("guard/layers.sh", layersView()));
  box.write(join(folder, "gh.sh"), ghScript([], folder, gh));
  const env = { AGENT_PATTERNS_GUARD: join(box.folder, "launch"), ...more.env };
  return box.spawn("sh", [join(folder, "gh.sh"), ...args], { ...more, env });
}

/** Queues the current branch as the guard's gh does, and returns the item's id. */
export async function queueDraft(box, ...flags) {
  const env = { AGENT_PATTERNS_GUARD: join(box.folder, "launch") };
  const { stdout } = await box.cli(["queue-draft", "--", "pr", "create", "--draft", "--fill", ...flags], {
    env,
    reject: true,
  });
  return /review approve (\w+)/.exec(stdout)[1];
}

export const remoteTip = (box, branch) =>
  box.git("--git-dir", box.remote, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);

export const itemsOf = async (box, more) => (await box.json(["review", "--all"], more)).items;
