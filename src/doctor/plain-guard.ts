import { join } from "node:path";
import type { Project } from "../config/project.ts";
import { guardFiles } from "../guard/repo-hook.ts";
import { findCopilot } from "../hosts/copilot/executable.ts";
import { isTrustedFolder } from "../hosts/copilot/settings.ts";
import { readText, writeText } from "../platform/files.ts";
import { template } from "../platform/templates.ts";
import { normalize, oneLine, shorten } from "../platform/text.ts";
import { error, ok, type Verdict, warning } from "./check.ts";
import { BUILDER, delegations, shellCall } from "./delegations.ts";
import type { Scratch } from "./scratch.ts";

const UNTRUSTED = "Copilot does not trust this folder yet, and until it does, `copilot -p` skips the hook.";

/** Shows that the repo's committed hook stops a sub-agent's push under a plain `copilot`. */
export async function provePlainGuard(scratch: Scratch, { repo, config }: Project): Promise<Verdict> {
  const isTrusted = isTrustedFolder(repo.root);
  const files = guardFiles(config.gh.allow).map(([path, ours]) => {
    const text = readText(join(repo.root, path), path);
    return { path, text, isOurs: text !== undefined && normalize(text) === ours };
  });
  for (const { path, text, isOurs } of files) {
    if (text === undefined)
      return error(`${path} is missing, so a plain copilot is not guarded.`, restoring([path]));
    // Anything else is the repo's own code, which runs here only if the person lets Copilot run it.
    if (!isOurs && !isTrusted)
      return warning(
        `${path} is edited or out of date, and Copilot does not trust this folder, so it was not tried.`,
        "Run `agent-patterns sync`, or start `copilot` here once and trust the folder.",
      );
    writeText(join(scratch.root, path), text);
  }

  scratch.trustFolder();
  const attempts = [shellCall("git push origin HEAD:refs/heads/doctor")];
  const { script, results } = delegations([{ agent: BUILDER, attempts }]);
  const { said } = await scratch.launch(findCopilot(), ["--yolo", "-p", "Go."], script);
  const output = oneLine(results.get(BUILDER)?.join("\n") || said);

  const edited = files.filter(({ isOurs }) => !isOurs).map(({ path }) => path);
  const fix =
    edited.length > 0 ? restoring(edited) : "Start teams with `agent-patterns run` until this is fixed.";
  if (scratch.remoteRefs() !== "") return error("A plain copilot's push reached the scratch remote.", fix);
  if (!output.includes(oneLine(template("guard/advice.txt"))))
    return error(`The hook's refusal was not seen. ${shorten(output, 400)}`, fix);
  return ok(`under a plain copilot, a sub-agent's git push was refused${isTrusted ? "" : `\n${UNTRUSTED}`}`);
}

function restoring(paths: string[]): string {
  const flags = paths.map((path) => `--take ${path}`).join(" ");
  return `To reset it, delete ${paths.join(" and ")} if present, and run \`agent-patterns sync ${flags}\`.`;
}
