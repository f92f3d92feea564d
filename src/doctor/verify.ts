import { verifyHint } from "../config/detect/detect.ts";
import type { Project } from "../config/project.ts";
import { ok, type Verdict, warning } from "./check.ts";

/** Only looks at the config: the commands are not run. */
export function checkVerify({ config, repo }: Project): Verdict {
  const commands = [config.verify ?? []].flat();
  return commands.length > 0
    ? ok(commands.join(", "))
    : warning("The config has no `verify`, so a team can pass although no test ran.", verifyHint(repo.root));
}
