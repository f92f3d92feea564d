import { neededFilesHint } from "../../checks/detect/detect.ts";
import { flagsToAccept } from "../../checks/findings.ts";
import { annotations, type CheckOutcome, checkMarkdown } from "../../checks/report.ts";
import { memoryLog } from "../../checks/trials/trial.ts";
import { openRepo } from "../../git/git.ts";
import { isSandboxed } from "../../guard/sandbox.ts";
import { redactor } from "../../platform/secrets.ts";
import { count, oneLine } from "../../platform/text.ts";
import { checkChange, findRange } from "../../runs/check.ts";
import { requireTrust } from "../../runs/trust.ts";
import { knownSecrets } from "../../workspace/secrets.ts";
import { command, type Result } from "../command.ts";
import { ALLOWANCES, duration, repeated, SANDBOX_FLAGS, SETUP_FLAG, typedIn } from "../flags.ts";
import { color, EXIT, indented, note } from "../output.ts";
import { CheckProgress } from "../progress.ts";
import { inTerminal } from "../terminal.ts";
import { evidenceLines, NO_SANDBOX } from "../views/runs.ts";

const MAX_FAILURES = 5;

export const check = command({
  name: "check [ref]",
  summary: "show what the tests say about a change, with no model",
  details:
    "Run the tests on a change and on its base, in clean checkouts, and compare them test by test. Exits with 0 for a pass, and 3 for none.",
  operands: ["a branch, a tag or a commit; by default the working tree"],
  flags: {
    "--base <ref>": "what to compare with (default: the default branch)",
    "--staged": "check only what is staged, against HEAD, as in a pre-commit hook",
    "--on-pr <number>": "check this pull request, given by its number or URL",
    "--verify <command>": ["a check, in place of the detected ones; repeatable", repeated],
    ...SETUP_FLAG,
    ...SANDBOX_FLAGS,
    "--timeout <time>": ["the limit for one command (default: 30m)", duration],
    "--strict": "do not pass with a concern",
    "--prove": "pass only with a test that fails on the old code",
    "--mutate": "put faults into all changed lines, and list those that no test notices",
    ...ALLOWANCES,
    "--trust": "run the code of somebody else's change without asking",
    "--no-cache": "run everything, even if it has passed before",
    "--verbose": "show all that the checks print",
    "--markdown": "print Markdown, for a comment or a job summary",
  },
  examples: ["check", "check feature --base main --strict", "check --on-pr 12 --markdown"],
  configure: (parser) => parser.options.at(-1)?.conflicts("json"),
  async run(options, [ref]) {
    const repo = openRepo(options.dir);
    const range = await findRange(repo, { ...options, ref });
    const [verify, setup] = [typedIn(repo, options, options.verify), typedIn(repo, options, options.setup)];
    const request = { ...options, repo, range, verify, setup };
    const json = await inTerminal(options, async (runtime) => {
      if (range.foreign && !isSandboxed(options.sandbox, runtime.env))
        runtime.ui.warn(`Somebody else's code would run as you. ${NO_SANDBOX}`);
      if (range.foreign && !options.trust) await requireTrust(repo, [range.foreign], runtime);
      const redact = redactor(knownSecrets(repo.root).map(({ value }) => value));
      const progress = new CheckProgress(redact, options.verbose);
      progress.begin(range, ref ?? (options.onPr && `pull request ${options.onPr}`));
      return checkChange(request, memoryLog(runtime.ui.signal, progress)).finally(() => progress.end());
    });
    // On stderr, since stdout may go to the job's summary.
    if (process.env.GITHUB_ACTIONS === "true") for (const line of annotations(json)) note(line);
    const exitCode = json.status === "passed" ? EXIT.done : EXIT.unresolved;
    return { json, exitCode, text: options.markdown ? checkMarkdown(json) : terminalText(json) };
  },
});

function terminalText(outcome: CheckOutcome): Result["text"] {
  const { status, reasons, failures, files, base, blockers, needs } = outcome;
  const flags = flagsToAccept(blockers).join(" ");
  const word = status === "passed" ? color.green("passed") : color.red("not passed");
  const shown = status === "passed" ? [] : failures.slice(0, MAX_FAILURES);
  return [
    ...shown.map(({ name, output }) => `${color.red("✗")} ${oneLine(name)}\n${indented(output)}\n`),
    `${color.bold(word)}: ${count(files.length, "file")} changed${base ? ` since ${base.slice(0, 12)}` : ""}`,
    ...reasons.map(oneLine),
    ...evidenceLines(outcome, status === "passed"),
    flags && `To accept this, add ${flags}.`,
    needs && oneLine(neededFilesHint(needs)),
  ];
}
