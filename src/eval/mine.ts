import { setImmediate } from "node:timers/promises";
import { pathMatcher } from "../checks/globs.ts";
import { commitOf, git } from "../git/git.ts";
import { treeChanges } from "../git/trees.ts";
import { normalize, oneLine, shorten } from "../platform/text.ts";
import { findUnfit, type Judgement, judgeCommit, type Unfit } from "./judge.ts";
import type { EvalSetup } from "./setup.ts";
import type { EvalTask } from "./tasks.ts";

/** What became of one commit. */
export type Mined = { id: string } & ({ task: EvalTask } | { unfit: Unfit; wasTried: boolean });

const TRAILER =
  /^([\w-]+-by|Change-Id): .*$|^\(cherry picked from commit \w+\)$|^Written by the \S+ team of agent-patterns, .*$/gim;

/** Goes through HEAD's history, newest first, leaving out merges and the commits in `known`. */
export async function* mineHistory(setup: EvalSetup, known: ReadonlySet<string>): AsyncGenerator<Mined> {
  const { repo, ui } = setup;
  const lines = commitOf(repo.root, "HEAD")
    ? git(repo.root, ["rev-list", "--no-merges", "--parents", "HEAD", "--"]).split("\n")
    : [];
  // One commit's parent is mostly the next commit.
  const judged = new Map<string, Promise<Judgement>>();
  const onCommit = (commit: string): Promise<Judgement> => {
    const judgement = judged.get(commit) ?? judgeCommit(setup, commit);
    judged.set(commit, judgement);
    return judgement;
  };

  for (const [commit = "", base] of lines.map((line) => line.split(" "))) {
    // Lets a signal in: git is called synchronously.
    await setImmediate();
    ui.signal.throwIfAborted();
    if (known.has(commit)) continue;
    const id = commit.slice(0, 12);
    const task = base ? taskOf(setup, id, commit, base) : ({ reason: "no-parent" } as const);
    if ("reason" in task) {
      yield { id, unfit: task, wasTried: false };
      continue;
    }
    ui.note(`${id}  trying "${shorten(oneLine(task.request.replace(/\n.*/s, "")), 60)}"`);
    const unfit = (await findUnfit(setup, task, onCommit)) ?? (await failingAnyway(setup, task, onCommit));
    yield unfit ? { id, unfit, wasTried: true } : { id, task };
  }
}

function taskOf({ repo, checks }: EvalSetup, id: string, commit: string, base: string): EvalTask | Unfit {
  const changes = treeChanges(repo.root, base, commit);
  const tests = changes.map(({ path }) => path).filter(pathMatcher(checks.tests));
  if (tests.length === 0) return { reason: "no-tests" };
  if (tests.length === changes.length) return { reason: "no-code" };
  if (changes.some(({ after }) => after?.startsWith("160000"))) return { reason: "submodule" };
  const format = ["--no-show-signature", "--encoding=UTF-8", "--format=%B"];
  const message = git(repo.root, ["log", "-1", ...format, commit, "--"]);
  const request = normalize(message).replace(TRAILER, "").trim();
  return request ? { id, base, request, tests, commit } : { reason: "no-message" };
}

/** If the parent fails with its own tests, its failure with the new ones says nothing about them. */
async function failingAnyway(
  { repo, checks }: EvalSetup,
  { base }: EvalTask,
  onCommit: (commit: string) => Promise<Judgement>,
): Promise<Unfit | undefined> {
  const files = git(repo.root, ["ls-tree", "-r", "-z", "--name-only", base]).split("\0");
  // Many runners fail when they find no test.
  if (!files.filter(Boolean).some(pathMatcher(checks.tests))) return undefined;
  const { result, failure } = await onCommit(base);
  if (result === "succeeds") return undefined;
  return { reason: result === "fails" ? "failing-anyway" : "cannot-run", failure };
}
