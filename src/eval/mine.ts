import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { pathMatcher } from "../checks/change/files.ts";
import { git, tryGit } from "../git/git.ts";
import { listTree, treeChanges } from "../git/trees.ts";
import { memoize } from "../platform/collections.ts";
import { readText, writeText } from "../platform/files.ts";
import { count, detectEol, normalize, oneLine, shorten } from "../platform/text.ts";
import { requireTrust } from "../runs/trust.ts";
import { failureText, type Judge, judgeCommit, UNFIT, type Unfit, whyUnfit } from "./judge.ts";
import type { EvalSetup } from "./setup.ts";
import { type EvalTask, parseTasks } from "./tasks.ts";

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
  const { result, failure } = await onCommit(base);
  if (result === "succeeds") return undefined;
  return { reason: result === "fails" ? "failing-anyway" : "cannot-run", failure };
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
