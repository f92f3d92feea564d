import { join } from "node:path";
import * as z from "zod";
import { copilotHome } from "../hosts/copilot/executable.ts";
import { readLoosely } from "../platform/jsonc.ts";
import { ok, type Verdict, warning } from "./check.ts";
import { isGhSignedIn } from "./programs.ts";

// In Copilot's order of precedence.
const VARIABLES = ["COPILOT_PROVIDER_BASE_URL", "COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];
const withAccount = z.object({ loggedInUsers: z.array(z.unknown()).min(1) });

/** Whether Copilot has a way to a model. Whether that way works could only be learnt online. */
export async function checkSignIn(): Promise<Verdict> {
  const variable = VARIABLES.find((name) => process.env[name]);
  if (variable === "COPILOT_PROVIDER_BASE_URL" && !process.env.COPILOT_MODEL)
    return warning(`${variable} is set, and COPILOT_MODEL is not.`, "Set it, or give each run a --model.");
  if (variable) return ok(`${variable} is set (not tried)`);
  const config = readLoosely(join(copilotHome(), "config.json"));
  if (withAccount.safeParse(config).success) return ok("Copilot has a stored account (not tried)");
  if (await isGhSignedIn()) return ok("Copilot can use gh's sign-in (not tried)");
  return warning("No sign-in for Copilot was found. A real run needs one.", "Run `copilot login`.");
}
