// The file of tasks: reading it, and filling it from the history.

import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import * as z from "zod";
import { couldNotRun } from "../checks/results.ts";
import { isAncestor } from "../git/branches.ts";
import { git, resolveCommit, tryGit } from "../git/git.ts";
import { hasObject, listTree, pathMatcher, treeChanges } from "../git/trees.ts";
import { memoize } from "../platform/collections.ts";
import { errorMessage, FileError, type Problem } from "../platform/errors.ts";
import { readText, writeText } from "../platform/files.ts";
import { check } from "../platform/schema.ts";
import { count, detectEol, normalize, oneLine, shorten } from "../platform/text.ts";
import { requireTrust } from "../runs/trust.ts";
import { failureText, type Judge, judgeCommit, UNFIT, type Unfit, whyUnfit } from "./judge.ts";
import type { EvalSetup } from "./setup.ts";

const name = z.string().trim().min(1, "Give some text");
const taskLine = z.object({
  id: name,
  base: name,
  request: name.max(200_000, "Keep it to 200,000 characters"),
  /** The hidden tests: paths, whose contents are those in `commit`. */
  tests: z.array(name).min(1, "Name at least one test file"),
  commit: name.optional(),
});

/** A past change to make again. `base` and `commit` are whole commit ids. */
export type EvalTask = Required<z.infer<typeof taskLine>>;
type Fault = Pick<Problem, "message" | "fix">;

/** Reads one task a line. Blank lines and keys of the person's own are passed over. */
export function parseTasks(root: string, file: string, text: string): EvalTask[] {
  const tasks: EvalTask[] = [];
  const problems: Problem[] = [];
  for (const [index, line] of normalize(text).split("\n").entries()) {
    if (line.trim() === "") continue;
    const read = parseTask(root, line, tasks);
    if ("fix" in read) problems.push({ file, line: index + 1, ...read });
    else tasks.push(read);
  }
  if (problems.length > 0) throw new FileError("invalid-tasks", problems);
  return tasks;
}

function parseTask(root: string, line: string, earlier: readonly EvalTask[]): EvalTask | Fault {
  let data: unknown;
  try {
    data = JSON.parse(line);
  } catch (error) {
    const fix = "Write each task as one object on one line, with \\n for a line break in its request.";
    return { message: `This line is not JSON: ${oneLine(errorMessage(error))}.`, fix };
  }
  const checked = check(taskLine, data);
  if (checked.errors) return checked.errors[0] as Fault;

  const given = checked.value;
  const [base, commit] = [given.base, given.commit ?? given.id].map((ref) => resolveCommit(root, ref));
  if (!base) return noCommit(given.base);
  if (!commit && given.commit) return noCommit(given.commit);
  const noTests = `The id "${given.id}" is not a commit, so there is nowhere to take the tests from.`;
  if (!commit)
    return { message: noTests, fix: 'Add "commit", naming the commit that has the tests and passes them.' };
  if (isAncestor(root, commit, base))
    return { message: '"base" already holds the change.', fix: "Name a commit from before it." };

  const tests = given.tests.map((path) => path.replace(/^\.\//, "").replace(/\/+$/, ""));
  const missing = tests.find((path) => ![commit, base].some((each) => hasObject(root, `${each}:${path}`)));
  const fix = "Give each test's path from the repository's root.";
  if (missing !== undefined) return { message: `There is no "${missing}" in the task's commit.`, fix };
  if (earlier.some(({ id }) => id === given.id))
    return { message: `An earlier task has the id "${given.id}".`, fix: "Remove one, or rename it." };
  return { id: given.id, base, request: normalize(given.request), tests, commit };
}

function noCommit(ref: string): Fault {
  const fix = "Use the repository that the tasks came from. In a shallow clone, run `git fetch --unshallow`.";
  return { message: `This repository has no commit "${ref}".`, fix };
}

const TRAILER =
  /^([\w-]+-by|Change-Id): .*$|^\(cherry picked from commit \w+\)$|^Written by the \S+ team of agent-patterns, .*$/gim;

function commitToTask({ repo, checks }: EvalSetup, commit: string, base?: string): EvalTask | Unfit {
  if (!base) return { reason: "no-parent" };
  const changes = treeChanges(repo.root, base, commit);
  const tests = changes.map(({ path }) => path).filter(pathMatcher(checks.tests));
  if (tests.length === 0) return { reason: "no-tests" };
  if (tests.length === changes.length) return { reason: "no-code" };
  if (changes.some(({ after }) => after?.startsWith("160000"))) return { reason: "submodule" };
  const format = ["--no-show-signature", "--encoding=UTF-8", "--format=%B"];
  const message = git(repo.root, ["log", "-1", ...format, commit, "--"]);
  const request = normalize(message).replace(TRAILER, "").trim();
  return request ? { id: commit.slice(0, 12), base, request, tests, commit } : { reason: "no-message" };
}

/** If the parent fails with its own tests, its failure with the new ones says nothing about them. */
async function failingAnyway(setup: EvalSetup, base: string, onCommit: Judge): Promise<Unfit | undefined> {
  // Many runners fail when they find no test.
  if (!listTree(setup.repo.root, base).some(pathMatcher(setup.checks.tests))) return undefined;
  const failure = await onCommit(base);
  return failure && { reason: couldNotRun(failure) ? "cannot-run" : "failing-anyway", failure };
}

export interface Harvest {
  tasks: number;
  added: number;
  passedOver: Partial<Record<Unfit["reason"], number>>;
  /** It stopped because today's checks no longer fit the history. */
  gaveUp: boolean;
}

export const MAX_BROKEN_IN_A_ROW = 20;

/** Goes through HEAD's history, newest first. Each task is added to the file `out` as it is found. */
export async function mineTasks(setup: EvalSetup, dir: string, out: string, limit: number): Promise<Harvest> {
  const { repo, ui } = setup;
  const path = resolve(dir, out);
  let text = readText(path, out) ?? "";
  const known = parseTasks(repo.root, out, text);
  await requireTrust(repo, setup.resolved.supplied, setup);
  writeText(path, text);

  const harvest: Harvest = { tasks: known.length, added: 0, passedOver: {}, gaveUp: false };
  if (harvest.tasks >= limit) return harvest;
  ui.note(`Looking for up to ${count(limit, "task")}, judged by: ${setup.checks.verify.join(", ")}`);
  const lines = tryGit(repo.root, ["rev-list", "--no-merges", "--parents", "HEAD", "--"])?.split("\n") ?? [];
  // One commit's parent is mostly the next commit.
  const onCommit = memoize((commit: string) => judgeCommit(setup, commit));
  const passOver = ({ reason }: Unfit): void => {
    harvest.passedOver[reason] = (harvest.passedOver[reason] ?? 0) + 1;
  };
  let broken = 0;

  for (const [commit = "", base] of lines.map((line) => line.split(" "))) {
    // Lets a signal in: git is called synchronously.
    await setImmediate();
    ui.signal.throwIfAborted();
    if (known.some((task) => task.commit === commit)) continue;
    const task = commitToTask(setup, commit, base);
    if ("reason" in task) {
      passOver(task);
      continue;
    }
    ui.note(`${task.id}  trying "${shorten(oneLine(task.request.replace(/\n.*/s, "")), 60)}"`);
    const unfit =
      (await whyUnfit(setup, task, onCommit)) ?? (await failingAnyway(setup, task.base, onCommit));
    if (unfit) {
      ui.note(`${task.id}  skipped: ${UNFIT[unfit.reason]}`);
      const isFirst = !harvest.passedOver[unfit.reason];
      if (unfit.failure && isFirst) ui.note(failureText(unfit.failure).replace(/^/gm, "    "));
      passOver(unfit);
    } else {
      const end = detectEol(text);
      text += (text === "" || text.endsWith("\n") ? "" : end) + JSON.stringify(task) + end;
      writeText(path, text);
      harvest.added++;
      ui.note(`${task.id}  task ${++harvest.tasks}`);
    }
    broken = unfit?.failure ? broken + 1 : 0;
    harvest.gaveUp = broken >= MAX_BROKEN_IN_A_ROW;
    if (harvest.gaveUp || harvest.tasks >= limit) break;
  }
  return harvest;
}
