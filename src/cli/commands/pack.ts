// The commands that write the pack's files.

import { existsSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { configLine, type DetectedChecks, VERIFY_HINT } from "../../checks/detect/detect.ts";
import { listGit, openRepo } from "../../git/git.ts";
import { toArray } from "../../platform/collections.ts";
import { misuse } from "../../platform/errors.ts";
import { LOCK_FILE, withSlashes } from "../../platform/paths.ts";
import { quote } from "../../platform/shell.ts";
import { LANGUAGES, template } from "../../platform/templates.ts";
import { formatList, joinParts, oneLine, stripControls } from "../../platform/text.ts";
import { applyPlan, type FileChange, type Notice, type Plan } from "../../setup/scaffold/changeset.ts";
import { planExport } from "../../setup/scaffold/export-claude.ts";
import { planInit } from "../../setup/scaffold/init.ts";
import type { Side } from "../../setup/scaffold/merge.ts";
import { planNewPattern } from "../../setup/scaffold/new-pattern.ts";
import { leftovers, planRemoval, planSync } from "../../setup/scaffold/plan.ts";
import { readPersonalConfig } from "../../teams/config.ts";
import { openProject, readConfigText } from "../../teams/project.ts";
import { command, type Result } from "../command.ts";
import { commaList, repeated } from "../flags.ts";
import { color, EXIT, ownName, paintedDiff, warn, wrap } from "../output.ts";

const DRY_RUN = { "--dry-run": "show the diff, and write nothing" };
const NOTHING_WRITTEN = "\nThis was a dry run. Nothing was written.";
const UP_TO_DATE = "Everything is up to date.";
const NEEDS_PACKAGE =
  "--package is needed: agent-patterns is not on npm, so no workflow or dev container can install it. Run `agent-patterns init --package <tarball or git URL>`.";

export const init = command({
  name: "init",
  summary: "write the teams, the guardrails and the MCP config into this repo",
  flags: {
    ...DRY_RUN,
    "--lang <language>": ["the language of prompts and records", LANGUAGES],
    "--patterns <a,b>": ["the built-in patterns to install (default: seven of the twelve)", commaList],
    "--all": "install every built-in pattern",
    "--mcp <a,b>": ["add MCP servers: playwright, microsoft-learn, azure", commaList],
    "--guard": "add a hook that also guards a plain `copilot` in this repo",
    "--devcontainer": "add a postCreate hook that sets a Codespace up",
    "--actions": "write a GitHub Actions workflow",
    "--package <spec>": "the tarball or git URL that the hook and the workflow install",
  },
  examples: ["init", "init --guard", "init --all --mcp playwright --dry-run"],
  configure: ({ options }) => options.find(({ long }) => long === "--all")?.conflicts("patterns"),
  run(options) {
    const { root } = openRepo(options.dir);
    const isFirst = readConfigText(root) === undefined;
    const { dryRun, lang = isFirst ? readPersonalConfig().language : undefined } = options;
    const plan = planInit(root, { ...options, lang });
    const [{ detected }, { config, catalog }] = [plan, plan.teams];
    const patterns = [...catalog.keys()];
    if (config.package && isAbsolute(config.package))
      warn(`${config.package} is outside the repo, so no container or workflow will find it. Commit a copy.`);
    if (plan.lacksPackage) warn(NEEDS_PACKAGE);
    const input = plan.changes.map(({ path }) => `${path}\0`).join("");
    const ignored = listGit(root, ["check-ignore", "-z", "--stdin"], { input, tolerate: 1 });
    if (ignored.length > 0)
      warn(`Git ignores ${formatList(ignored)}. Change .gitignore, or use \`git add --force\`.`);
    const first = patterns.includes("orchestrator") ? "orchestrator" : patterns[0];
    const run = `${ownName()} run ${first}`;
    const next = "Commit these files. Then work with the team in Copilot, or give it a request";
    const advice = [
      plan.changes.length === 0 && UP_TO_DATE,
      options.actions &&
        config.publish !== "draft" &&
        "\nThe workflow leaves each draft PR for you to approve. To have it open them, set `publish: draft`.",
      config.guard === "always"
        ? "\nA plain `copilot` is guarded too, once Copilot trusts this folder."
        : "\nWithout the teams, `copilot` can still push. To guard that too, run `agent-patterns init --guard`.",
      first && nextSteps(next, run, `${run} "<request>"`),
    ];
    const ending = dryRun ? [NOTHING_WRITTEN] : hasConflict(plan) ? [] : advice;
    const text = [detected && detectedText(detected), ...ending];
    return carryOut(root, plan, options, { json: { detected }, text });
  },
});

function nextSteps(what: string, ...commands: string[]): string {
  return [`\n${what}:`, ...commands.map(color.bold)].join("\n  ");
}

/** Says what a first `init` chose as the repo's checks. */
function detectedText(detected: DetectedChecks): string {
  const keys = (["verify", "setup"] as const).filter((key) => detected[key].length > 0);
  const lines = keys.map((key) => stripControls(configLine(key, detected[key])));
  const heading = "These commands were detected in the repo and added to the config";
  const found = lines.length > 0 && nextSteps(heading, ...lines);
  const none = detected.verify.length === 0 && `\nNo test command was found. ${VERIFY_HINT}`;
  return joinParts([found, none, ...detected.notes.map(stripControls)]);
}

export const sync = command({
  name: "sync",
  summary: "bring the generated files up to date, keeping your edits",
  flags: {
    "--check": "write nothing, and exit 1 if anything is out of date",
    ...DRY_RUN,
    "--keep <file>": ["resolve the file's conflicts with your lines", repeated],
    "--take <file>": ["resolve them with the generated lines, or restore a deleted file", repeated],
  },
  examples: ["sync", "sync --take .github/agents/debate_critic.agent.md"],
  run({ dir, check, dryRun, keep = [], take = [] }) {
    const { root } = openProject(openRepo(dir)).repo;
    // We print paths from the root, and a shell completes them from the current folder.
    const inRepo = (path: string): string =>
      withSlashes(relative(root, existsSync(resolve(dir, path)) ? resolve(dir, path) : join(root, path)));
    const sides = new Map(take.map((path): [string, Side] => [inRepo(path), "ours"]));
    for (const path of keep.map(inRepo)) {
      if (sides.get(path) === "ours")
        throw misuse(`${path} is given to both --keep and --take.`, "Choose one.");
      sides.set(path, "yours");
    }
    const plan = planSync(root, { sides });
    const unwritten =
      (check || dryRun) && "\nNothing was written. Run `agent-patterns sync` to make these changes.";
    const text = [plan.changes.length > 0 ? unwritten : !hasConflict(plan) && UP_TO_DATE];
    return carryOut(root, plan, { check, dryRun }, { text });
  },
});

export const remove = command({
  name: "remove",
  summary: "undo init, keeping your edits and all history",
  flags: { "--dry-run": "show the diff, and remove nothing" },
  examples: ["remove --dry-run"],
  run({ dir, dryRun }) {
    const repo = openRepo(dir);
    const [plan, kept] = [planRemoval(repo.root), leftovers(repo)];
    const lines = kept.map(({ path, holds }) => `${color.dim("keep    ")} ${path}: ${holds}`);
    const text = [...lines, dryRun && "\nThis was a dry run. Nothing was removed."];
    return carryOut(repo.root, plan, { dryRun }, { json: { kept }, text });
  },
});

export const newPattern = command({
  name: "new <name>",
  summary: "start a pattern of your own in this repo",
  flags: {
    "--from <pattern>": "copy this pattern (default: a small team of two)",
    "--dry-run": "show the files, and write nothing",
  },
  examples: ["new release_notes", "new design_review --from debate_critic"],
  run({ dir, from, dryRun }, [typed = ""]) {
    const [name, project] = [typed.normalize("NFC"), openProject(openRepo(dir))];
    const plan = planNewPattern(project, name, from?.normalize("NFC"));
    const what = "Edit the flow and the prompts. Then generate the agents, and run the team";
    const next = nextSteps(what, "agent-patterns sync", `agent-patterns run ${name}`);
    return carryOut(project.repo.root, plan, { dryRun }, { text: dryRun ? NOTHING_WRITTEN : next });
  },
});

export const exportTeams = command({
  name: "export <target>",
  summary: "write the installed teams as Claude Code subagents",
  operands: [["claude"]],
  flags: DRY_RUN,
  examples: ["export claude"],
  run({ dir, dryRun }) {
    const project = openProject(openRepo(dir));
    const plan = planExport(project);
    const lost = plan.lost.map(({ path, what }) => `In ${path}: ${what.join(", ")}.`);
    const notCarriedOver = [...template("claude/not-carried-over.txt").trim().split("\n"), ...lost];
    const limits = notCarriedOver.map((line) => wrap(`- ${oneLine(line)}`));
    const [lead] = plan.leads;
    const next = lead && `\nStart a lead as the main agent: ${color.bold(`claude --agent ${lead}`)}`;
    const isCurrent = plan.changes.length + plan.notices.length === 0;
    const ending = dryRun ? NOTHING_WRITTEN : next;
    const text = [isCurrent && UP_TO_DATE, "\nWhat does not carry over:", ...limits, ending];
    return carryOut(project.repo.root, plan, { dryRun }, { json: { notCarriedOver }, text });
  },
});

const PAINT = { create: color.green, update: color.yellow, delete: color.red };

/** Writes the plan unless it is a dry run, and says what it changes. `more` follows that. */
function carryOut(root: string, plan: Plan, options: Mode, more: Result): Result {
  const { changes, notices } = plan;
  if (!options.dryRun && !options.check) applyPlan(root, plan);
  const actionOf = ({ before, after }: FileChange): keyof typeof PAINT =>
    before === undefined ? "create" : after === undefined ? "delete" : "update";
  const listed = changes.map((change) => ({ path: change.path, action: actionOf(change) }));
  // The lock repeats every other file.
  const diffs = changes.filter(({ path }) => options.dryRun && path !== LOCK_FILE).map(fileDiff);
  const lines = listed.map(({ path, action }) => `${PAINT[action](action.padEnd(8))} ${stripControls(path)}`);
  const text = [...diffs, ...lines, ...notices.map(explain), ...toArray(more.text)];
  const exitCode = hasConflict(plan) || (options.check && changes.length > 0) ? EXIT.error : EXIT.done;
  return { json: { changes: listed, notices, ...Object(more.json) }, text, exitCode };
}

type Mode = { dryRun?: boolean; check?: boolean };

function hasConflict({ notices }: Plan): boolean {
  return notices.some(({ kind }) => kind === "conflict");
}

function fileDiff({ path, before, after }: FileChange): string {
  const from = before === undefined ? "/dev/null" : `a/${path}`;
  const to = after === undefined ? "/dev/null" : `b/${path}`;
  const options = { headerOptions: FILE_HEADERS_ONLY };
  return paintedDiff(createTwoFilesPatch(from, to, before ?? "", after ?? "", undefined, undefined, options));
}

function explain(notice: Notice): string {
  const path = stripControls(notice.path);
  const sync = (flag: string): string => `agent-patterns sync ${flag} ${quote(path)}`;
  if (notice.kind === "deleted")
    return `${color.dim("skip    ")} ${path}: you deleted the generated part. To restore it: ${sync("--take")}`;
  if (notice.kind === "needed")
    return `${color.dim("keep    ")} ${path}: ${stripControls(notice.by)} still runs it`;
  if (notice.kind !== "conflict") return `${color.dim("keep    ")} ${path}: it holds your edits`;

  const side = (text: string): string => stripControls(text).trimEnd();
  const hunks = notice.hunks.map(
    (it) => `<<<<<<< yours\n${side(it.yours)}\n=======\n${side(it.ours)}\n>>>>>>> agent-patterns`,
  );
  return [
    `${color.red("conflict")} ${path} is as you left it. Your edit and the update change the same lines:`,
    ...hunks,
    `Keep yours: ${sync("--keep")}`,
    `Take ours:  ${sync("--take")}`,
  ].join("\n");
}
