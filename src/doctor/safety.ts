import { refuseSandbox, yoloPolicyFile } from "../hosts/copilot/safety.ts";
import { UserError } from "../platform/errors.ts";
import { ok, type Verdict, warning } from "./check.ts";

/** Only a warning, since a team still works in Copilot's own UI. */
export function checkSafety(): Verdict {
  try {
    refuseSandbox([], process.env);
  } catch (cause) {
    if (!(cause instanceof UserError) || cause.code !== "no-sandbox") throw cause;
    return warning(cause.message, cause.hint);
  }
  const file = yoloPolicyFile(process.env);
  return file
    ? warning(
        `The policy permissions.disableBypassPermissionsMode in ${file} has turned --yolo off.`,
        "Run at a terminal, or grant single tools with -- --allow-tool.",
      )
    : ok("no setting asks for a sandbox or forbids --yolo");
}
