import { noEvidence } from "../../src/checks/results.ts";
import { Journal } from "../../src/engine/journal/journal.ts";
import { compile } from "../../src/teams/patterns/compile.ts";

/** A journal in `folder` with a run begun on the first of `specs`. */
export function begunJournal(folder, specs, { verify = [], ...settings } = {}) {
  const journal = new Journal(folder);
  journal.record(
    {
      type: "started",
      id: "run",
      pattern: specs[0].name,
      request: "Do it.",
      language: "en",
      specs,
      agents: {},
      servers: {},
      verify,
      alwaysVerify: false,
      publish: "ask",
      origin: folder,
      record: "record.md",
    },
    {
      type: "driven",
      maxTurns: 10_000,
      turnTimeoutMs: 60_000,
      yolo: true,
      passed: [],
      pr: false,
      ...settings,
    },
  );
  return journal;
}

/** A run with no files and no host: `say` gives a request's text, and `execute` a command's exit code. */
export function fakeRun(journal, { say, execute = () => 0, ask, onActivity = () => {} }) {
  const { start, settings } = journal.state;
  const { signal } = new AbortController();
  return {
    journal,
    state: journal.state,
    start,
    settings,
    signal,
    catalog: compile(start.specs),
    root: journal.folder,
    secrets: [],
    shells: new Set(),
    guard: { folder: journal.folder, env: { PATH: "" } },
    async agent(request) {
      request.observe({ type: "opened", conversation: request.key });
      const text = await say(request);
      request.observe({ type: "spent", usage: { inputTokens: 10, outputTokens: 1 } });
      return { text, conversation: request.key };
    },
    execute: async (command, { env }) => ({
      end: "exited",
      exitCode: execute(Array.isArray(command) ? command.at(-1) : command, env),
      stdout: "",
      stderr: "",
    }),
    async assess(_, key) {
      onActivity(key);
      const checks = start.verify.map((command) => ({ command, before: null, after: execute(command) }));
      const blockers = checks.flatMap(({ command, after }) =>
        after === 0 ? [] : { code: "check-failed", message: command, command },
      );
      return { ...noEvidence(), checks, blockers };
    },
    ui: { signal, ask, onActivity, onEvent() {}, note() {}, warn() {} },
    authorize() {},
  };
}
