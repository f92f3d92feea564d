// Stands in for gh under the guard. Its arguments are `--allow=<entry>` for each of `gh.allow`, the real gh's
// path (empty if there is none), and then gh's own.
import { spawnSync } from "node:child_process";
import { constants } from "node:os";
import { UserError } from "../../platform/errors.ts";
import { fill } from "../../platform/templates.ts";
import { expandAliases, isShellAlias, readAliases } from "../../queue/shim/aliases.ts";
import { ruleOn } from "../../queue/shim/rules.ts";
import { EXIT } from "../exit-codes.ts";
import { fail } from "../failure.ts";
import { note } from "../output.ts";

const ALLOW = "--allow=";
const words = process.argv.slice(2);
const start = words.findIndex((word) => !word.startsWith(ALLOW));
const allow = words.slice(0, start).map((word) => word.slice(ALLOW.length));
const [realGh, ...given] = words.slice(start);

try {
  // gh lets no alias hide one of its own commands.
  const mayBeAlias = ruleOn(given, allow).kind === "refuse";
  const aliases = mayBeAlias ? readAliases(process.env) : {};
  const args = expandAliases(given, aliases);
  const ruling = ruleOn(args, allow);
  if (ruling.kind === "queue") (await import("../commands/queue-draft.ts")).queueFrom(ruling.flags);
  else if (ruling.kind === "refuse" && !isShellAlias(args, aliases)) refuse(ruling.command);
  else passOn(args);
} catch (error) {
  fail(error);
}

function refuse(command: string): void {
  note(fill("review/refused.txt", { command }).trimEnd());
  process.exitCode = EXIT.error;
}

function passOn(args: string[]): void {
  if (!realGh) {
    const hint = "Only `gh pr create --draft` works without it.";
    throw new UserError({ code: "no-gh", message: "The GitHub CLI, gh, is not installed.", hint });
  }
  const { error, status, signal } = spawnSync(realGh, args, { stdio: "inherit" });
  if (error) throw error;
  process.exitCode = signal ? 128 + constants.signals[signal] : (status ?? EXIT.error);
}
