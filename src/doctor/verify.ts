import { VERIFY_HINT } from "../checks/detect/detect.ts";
import { resolveChecks } from "../checks/resolve.ts";
import type { Project } from "../config/project.ts";
import { ok, type Verdict, warning } from "./check.ts";

/** Only chooses the commands, and runs none. */
export function checkVerify({ config, repo }: Project): Verdict {
  const { verify } = resolveChecks(repo, {}, process.env).config;
  if (verify.length > 0) return ok(`${verify.join(", ")}${config.verify ? "" : " (detected)"}`);
  return warning("No test command is known, so a team can pass although no test ran.", VERIFY_HINT);
}
