import type { Project } from "../config/project.ts";
import { verifyHint } from "../evidence/detect/detect.ts";
import { ok, type Verdict, warning } from "./check.ts";

/** Only looks at the config: the commands are not run. */
export function checkVerify({ config, repo, hasPack }: Project): Verdict {
  const commands = [config.verify ?? []].flat();
  if (commands.length > 0) return ok(`${commands.join(", ")}${hasPack ? "" : " (detected)"}`);
  const risk = "so a team can pass although no test ran.";
  return hasPack
    ? warning(`The config has no \`verify\`, ${risk}`, verifyHint(repo.root))
    : warning(`No test command was detected, ${risk}`, 'Give a run --verify "<your test command>".');
}
