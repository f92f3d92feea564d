import { type Evidence, noEvidence } from "../../checks/results.ts";
import { pendingEffects } from "../../engine/effects.ts";
import { titleOf } from "../../engine/title.ts";
import { vetoOf } from "../../engine/turns/vetoes.ts";
import type { AttemptResult, Stop, Usage } from "../../journal/events.ts";
import { type RunState, totalUsage } from "../../journal/state.ts";
import { isFinished, type Status, type StoredRun } from "../../journal/store.ts";
import { redactDeep } from "../../platform/secrets.ts";
import { oneLine, shorten } from "../../platform/text.ts";

/** The JSON of `run`, `resume`, `say` and `runs show`. Keys may be added, but never taken away. */
export interface Summary
  extends Partial<Omit<Stop, "status" | "evidence" | "subject">>,
    Pick<Evidence, "checks" | "tests" | "exitCodeOnly" | "proven" | "blockers" | "concerns" | "notChecked"> {
  id: string;
  parent?: string;
  pattern: string;
  status: Status;
  request: string;
  title: string;
  startedAt: string;
  elapsedMs: number;
  turns: {
    key: string;
    role: string;
    choice: string | null;
    scores?: Record<string, number>;
    vetoed?: string;
  }[];
  usage: Usage;
  /** From the repo's root. A run that was killed has none until it is resumed. */
  record: string;
  /** The private copy. */
  worktree?: { path: string; branch?: string };
  /** Whether the person's files hold the run's work. */
  applied?: boolean;
  inDoubt: string[];
  attempts?: (Pick<AttemptResult, "status" | "tree" | "proven" | "concerns"> & { chosen: boolean })[];
}

export function summarize({ journal, start, status }: StoredRun): Summary {
  const { state } = journal;
  const { turns, elapsedMs, stop } = state;
  const { workspace } = start;
  const {
    tree = stop?.tree,
    checks,
    tests,
    exitCodeOnly,
    proven,
    blockers,
    concerns,
    notChecked,
  } = stop?.evidence ?? noEvidence();
  const notices = [
    ...(stop?.notices ?? []),
    ...(isFinished(status) && !start.onlyChecks ? unheard(state, start.id) : []),
  ];
  const words = {
    request: start.request,
    reason: stop?.reason,
    answer: stop?.answer,
    question: stop?.question,
    checks,
    tests,
    exitCodeOnly,
    blockers,
    concerns,
    notChecked,
    notices,
  };
  return {
    id: start.id,
    parent: start.parent?.id,
    pattern: start.pattern,
    status,
    title: titleOf(journal),
    ...redactDeep(journal.redact, words),
    hint: stop?.hint,
    tree,
    proven,
    startedAt: new Date(state.start?.at ?? 0).toISOString(),
    elapsedMs,
    turns: [...turns.values()].flatMap(({ key, role, answer }) =>
      answer
        ? [{ key, role, choice: answer.choice ?? null, scores: answer.scores, vetoed: answer.said }]
        : [],
    ),
    usage: totalUsage(state),
    attempts: state.attempts?.results.map(({ status, taken, tree, proven, concerns }) => ({
      status,
      chosen: taken && status === "passed",
      tree,
      proven,
      concerns: redactDeep(journal.redact, concerns),
    })),
    record: start.record,
    files: stop?.files,
    work: stop?.work,
    worktree: start.isSession
      ? undefined
      : workspace && {
          path: workspace.root,
          branch: workspace.branch && (state.files.committed?.branch ?? workspace.branch),
        },
    applied: workspace && state.files.delivered !== undefined && state.files.delivered === state.files.tree,
    inDoubt: pendingEffects(journal).map(({ name }) => name),
  };
}

interface Objections {
  role: string;
  text: string;
  /** Why code refused the pass that the text gives. */
  veto?: string;
  /** False for an author who only passed the work on. */
  isVerdict: boolean;
}

/** What the judge still wanted, which is what the person has to act on. */
export function lastObjections({ turns }: RunState): Objections | undefined {
  const { role, answer, acts } =
    [...turns.values()].findLast((turn) => turn.answer?.choice !== undefined || turn.answer?.said) ?? {};
  if (!role || !answer || !(answer.text || answer.said)) return undefined;
  return { role, text: answer.text, veto: vetoOf(answer), isVerdict: answer.passes === false && !acts };
}

/** The person's words that came too late for any role that could act on them. */
export function unheard({ turns, messages }: RunState, id: string): string[] {
  const heard = Math.max(
    0,
    ...[...turns.values()].map(({ step, heard = 0 }) => (step === "finally" ? 0 : heard)),
  );
  return messages
    .slice(heard)
    .map(
      ({ text }) =>
        `This came after the team's last turn: "${shorten(oneLine(text), 200)}". To have it acted on: agent-patterns say ${id} "Do as I said"`,
    );
}
