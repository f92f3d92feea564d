// The commands that a role, a hook or the guard's gh calls from inside a run.

import { fstatSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { recordFromInside, runOnce } from "../../engine/effects.ts";
import { Journal, RUN_VARIABLE } from "../../engine/journal/journal.ts";
import { git, openRepo, resolveCommit } from "../../git/git.ts";
import { forLaunch, ownVariables } from "../../guard/variables.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { type Execute, executor } from "../../platform/execute.ts";
import { fill } from "../../platform/templates.ts";
import { prepareDraft, readDraftRequest } from "../../review/drafts/propose.ts";
import { FROM_SESSION } from "../../review/drafts/waits.ts";
import { openQueue } from "../../review/queue.ts";
import { onPlainHook } from "../../runs/sessions/launch.ts";
import { startOfCopy } from "../../workspace/workspace.ts";
import { command } from "../command.ts";
import { note } from "../output.ts";

export const once = command({
  name: "once <name>",
  summary: "inside a run, run a command at most once",
  usage: "[options] <name> -- <command>",
  operands: ["a name for the action; using it again returns the first result"],
  flags: { "--idempotent": "safe to repeat under the same $AGENT_PATTERNS_IDEMPOTENCY_KEY" },
  isPlain: true,
  examples: ["once book-hotel --idempotent -- ./book.sh hotel"],
  async run({ dir, passed, idempotent = false }, [name = ""]) {
    const { env } = process;
    const folder = env[RUN_VARIABLE];
    if (passed.length === 0)
      throw misuse("There is no command to run.", "Write: agent-patterns once <name> -- <command>");
    // `#` is kept for the names of `run:` steps.
    if (!/^[^#\p{Cc}]{1,200}$/u.test(name))
      throw misuse("That name cannot be used.", "Use up to 200 characters, without #.");
    const outside = "`once` works only inside a run. Nothing was run.";
    if (!folder) throw new UserError("no-run", outside, "Start the team with `agent-patterns run`.");
    const stdin = fstatSync(0).isFIFO() || fstatSync(0).isFile() ? "inherit" : "ignore";
    if (stdin === "inherit" && idempotent)
      throw misuse(
        "You cannot pipe input to `once --idempotent`, because the input would be missing on a retry. Nothing was run.",
        "Put the redirection inside the command, as in -- sh -c 'send < body.txt', or add < /dev/null.",
      );
    const variables = idempotent ? ownVariables(env) : undefined;
    const intent = { name, command: passed, cwd: resolve(dir), idempotent, variables };
    const execute: Execute = (line, options) => {
      const onOutput: typeof options.onOutput = (chunk, stream) => {
        options.onOutput(chunk, stream);
        process[stream].write(chunk);
      };
      return executor(env)(line, { ...options, env: forLaunch(options.env ?? {}, env), stdin, onOutput });
    };
    const { exitCode, replayed, bytes, ...output } = await runOnce(new Journal(folder), intent, execute);
    if (replayed)
      note(`agent-patterns: "${name}" has run before, and was not run again. Its result follows.`);
    for (const stream of replayed ? (["stdout", "stderr"] as const) : [])
      process[stream].write((bytes ?? output)[stream], bytes ? "base64" : "utf8");
    return { exitCode };
  },
});

// The hooks in a lead's file call this under a plain `copilot`.
export const hook = command({
  name: "hook <pattern> <event> [pid]",
  run: async ({ dir }, operands) => ({
    text: JSON.stringify(await onPlainHook(openRepo(dir), operands, JSON.parse(readFileSync(0, "utf8")))),
  }),
});

// The guard's gh calls this for `gh pr create --draft`. A repo may have committed that script, so the name must stay.
export const queueDraft = command({
  name: "queue-draft",
  async run({ passed }) {
    const repo = openRepo(".");
    const { dryRun, ...request } = readDraftRequest(passed);
    const folder = process.env[RUN_VARIABLE];
    const journal = folder ? new Journal(folder) : undefined;
    // In a private copy there is no queue. The run asks for the draft itself, for the work that passes.
    if (journal?.state.start && !journal.state.start.isSession) {
      // Roles are told to leave their work uncommitted, and then there is no commit to take the words from.
      const hasCommitted = resolveCommit(repo.root, request.branch ?? "HEAD") !== startOfCopy(repo.root);
      const asked = hasCommitted ? prepareDraft(repo.root, request, folder) : request;
      if (!dryRun)
        await recordFromInside(journal, { ...asked, flags: asked.flags ?? [], type: "draft-requested" });
      return { text: fill("review/requested.txt", asked).trimEnd() };
    }
    const draft = prepareDraft(repo.root, { ...request, needsPerson: FROM_SESSION }, folder);
    if (!dryRun) openQueue(repo).log.append(draft);
    const dirty = git(repo.root, ["status", "--porcelain"]) !== "";
    const view = { ...draft, commit: draft.commit.slice(0, 7), dryRun, dirty };
    return { text: fill("review/queued.txt", view).trimEnd() };
  },
});
