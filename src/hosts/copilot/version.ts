import { UserError } from "../../platform/errors.ts";
import { isOlder } from "../../platform/text.ts";

/** test/contract/acp.test.ts passes on it. */
export const OLDEST_COPILOT = "1.0.97";
export const WHY_OLDEST = "Earlier ones ignore the hooks in an agent's file, so an agent could push.";

export const UPDATE_COPILOT = "Run `npm install -g @github/copilot`, or `copilot update`.";

/** An older one starts and answers, but a budget or a guard would fail without a word. */
export function requireCopilot(version: string | undefined): void {
  if (version !== undefined && !isOlder(version, OLDEST_COPILOT)) return;
  throw new UserError({
    code: "old-copilot",
    message: `Copilot CLI ${version ?? "does not report its version, so it"} is too old: a run needs ${OLDEST_COPILOT} or later. ${WHY_OLDEST}`,
    hint: UPDATE_COPILOT,
  });
}
