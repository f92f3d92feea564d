import { setImmediate } from "node:timers/promises";
import { pathMatcher } from "../checks/change/files.ts";
import { git, tryGit } from "../git/git.ts";
import { listTree, treeChanges } from "../git/trees.ts";
import { memoize } from "../platform/collections.ts";
import { readText, writeText } from "../platform/files.ts";
import { count, detectEol, normalize, oneLine, shorten } from "../platform/text.ts";
import { requireTrust } from "../runs/trust.ts";
import { failureText, findUnfit, type Judge, judgeCommit, UNFIT, type Unfit } from "./judge.ts";
import type { EvalSetup } from "./setup.ts";
import { type EvalTask, parseTasks } from "./tasks.ts";

/** What became of one commit. */
export type Mined = { id: string } & ({ task: EvalTask } | { unfit: Unfit; wasTried: boolean });

const TRAILER =
  /^([\w-]+-by|Change-Id): .*$|^\(cherry picked from commit \w+\)$|^Written by the \S+ team of agent-patterns, .*$/gim;

/** Goes through HEAD's history, newest first, leaving out merges and the commits in `known`. */
async function* mineHistory(setup: EvalSetup, known: ReadonlySet<string>): AsyncGenerator<Mined> {
  const { repo, ui } = setup;
  const lines = tryGit(repo.root, ["rev-list", "--no-merges", "--parents", "HEAD", "--"])?.split("\n") ?? [];
  // One commit's parent is mostly the next commit.
  const onCommit = memoize((commit: string) => judgeCommit(setup, commit));

  for (const [commit = "", base] of lines.map((line) => line.split(" "))) {
    // Lets a signal in: git is called synchronously.
    await setImmediate();
    ui.signal.throwIfAborted();
    if (known.has(commit)) continue;
    const id = commit.slice(0, 12);
    const task = base ? commitToTask(setup, commit, base) : ({ reason: "no-parent" } as const);
    if ("reason" in task) {
      yield { id, unfit: task, wasTried: false };
      continue;
    }
    ui.note(`${id}  trying "${shorten(oneLine(task.request.replace(/\n.*/s, "")), 60)}"`);
    const unfit =
      (await findUnfit(setup, task, onCommit)) ?? (await failingAnyway(setup, task.base, onCommit));
    yield unfit ? { id, unfit, wasTried: true } : { id, task };
  }
}

function commitToTask({ repo, checks }: EvalSetup, commit: string, base: string): EvalTask | Unfit {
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

/** Each task is written to `path` as it is found, and the lines that were there stay as they are. */
export async function mineTasks(
  setup: EvalSetup,
  path: string,
  out: string,
  limit: number,
): Promise<Harvest> {
  const { repo, ui } = setup;
  let text = readText(path, out) ?? "";
  const known = parseTasks(repo.root, out, text);
  await requireTrust(repo, setup.resolved.supplied, setup);
  writeText(path, text);

  const harvest: Harvest = { tasks: known.length, added: 0, passedOver: {}, gaveUp: false };
  if (harvest.tasks >= limit) return harvest;
  ui.note(`Looking for up to ${count(limit, "task")}, judged by: ${setup.checks.verify.join(", ")}`);
  let broken = 0;
  for await (const mined of mineHistory(setup, new Set(known.map(({ commit }) => commit)))) {
    if ("task" in mined) {
      const end = detectEol(text);
      text += (text === "" || text.endsWith("\n") ? "" : end) + JSON.stringify(mined.task) + end;
      writeText(path, text);
      broken = 0;
      harvest.added++;
      ui.note(`${mined.id}  task ${++harvest.tasks}`);
      if (harvest.tasks >= limit) break;
      continue;
    }
    const { reason, failure } = mined.unfit;
    const earlier = harvest.passedOver[reason] ?? 0;
    harvest.passedOver[reason] = earlier + 1;
    if (!mined.wasTried) continue;
    ui.note(`${mined.id}  skipped: ${UNFIT[reason]}`);
    if (failure && earlier === 0) ui.note(failureText(failure).replace(/^/gm, "    "));
    broken = failure ? broken + 1 : 0;
    harvest.gaveUp = broken >= MAX_BROKEN_IN_A_ROW;
    if (harvest.gaveUp) break;
  }
  return harvest;
}
