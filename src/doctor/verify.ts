import type { Project } from "../config/project.ts";
import { verifyHint } from "../evidence/detect/detect.ts";
import { ok, type Verdict, warning } from "./check.ts";

/** Only looks at the config: the commands are not run. */
export function checkVerify({ config, repo }: Project): Verdict {
  const commands = [config.verify ?? []].flat();
  return commands.length > 0
    ? ok(commands.join(", "))
    : warning("The config has no `verify`, so a team can pass although no test ran.", verifyHint(repo.root));
}
