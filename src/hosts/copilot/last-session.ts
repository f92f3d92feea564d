import * as z from "zod";
import { readLoosely } from "../../platform/jsonc.ts";
import { quote, quoteForPowerShell } from "../../platform/shell.ts";
import type { Hooks } from "./plugin.ts";

const ended = z.object({ sessionId: z.string() });

/** Hooks that note each conversation as it ends, and a way to read the id of the last one. */
export function lastSession(path: string): { hooks: Hooks; id(): string | undefined } {
  const note = {
    type: "command",
    bash: `cat > ${quote(path)}`,
    powershell: `$input | Set-Content -LiteralPath ${quoteForPowerShell(path)}`,
  };
  return {
    hooks: { sessionEnd: [note] },
    id: () => ended.safeParse(readLoosely(path)).data?.sessionId,
  };
}
