// Stands in for gh under the guard. Its first argument is the real gh's path, or empty if there is none.
import { spawnSync } from "node:child_process";
import { constants } from "node:os";
import { git } from "../../git/git.ts";
import { openRepo } from "../../git/repo.ts";
import { RUN_VARIABLE } from "../../journal/variable.ts";
import { UserError } from "../../platform/errors.ts";
import { fill } from "../../platform/templates.ts";
import { draftOf } from "../../review/drafts/propose.ts";
import { openQueue } from "../../review/queue.ts";
import { expandAliases, readAliases } from "../../review/shim/aliases.ts";
import { requestOf } from "../../review/shim/create.ts";
import type { Flags } from "../../review/shim/flags.ts";
import { ruleOn } from "../../review/shim/rules.ts";
import { EXIT } from "../exit-codes.ts";
import { fail } from "../failure.ts";
import { note, print } from "../output.ts";

const [realGh, ...args] = process.argv.slice(2);

try {
  // gh lets no alias hide one of its own commands.
  const direct = ruleOn(args);
  const ruling = direct.kind === "pass" ? ruleOn(expandAliases(args, readAliases(process.env))) : direct;
  if (ruling.kind === "queue") queueDraft(ruling.flags);
  else if (ruling.kind === "refuse") refuse(ruling.command);
  else passOn();
} catch (error) {
  fail(error);
}

function queueDraft(flags: Flags): void {
  const repo = openRepo(".");
  const draft = draftOf(repo.root, requestOf(flags), process.env[RUN_VARIABLE]);
  const dryRun = flags.isOn("dry-run");
  if (!dryRun) openQueue(repo).log.append(draft);
  const dirty = git(repo.root, ["status", "--porcelain"]) !== "";
  print(fill("review/queued.txt", { ...draft, commit: draft.commit.slice(0, 7), dryRun, dirty }).trimEnd());
}

function refuse(command: string): void {
  note(fill("review/refused.txt", { command }).trimEnd());
  process.exitCode = EXIT.error;
}

function passOn(): void {
  if (!realGh) {
    const hint = "Only `gh pr create --draft` works without it.";
    throw new UserError({ code: "no-gh", message: "The GitHub CLI, gh, is not installed.", hint });
  }
  const { error, status, signal } = spawnSync(realGh, args, { stdio: "inherit" });
  if (error) throw error;
  process.exitCode = signal ? 128 + constants.signals[signal] : (status ?? EXIT.error);
}
