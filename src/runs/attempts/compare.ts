import { createHash } from "node:crypto";
import { withFrontmatter } from "../../agents/frontmatter.ts";
import { withinRunTime } from "../../engine/budget.ts";
import { diffView } from "../../engine/prompts/diff-view.ts";
import type { Run } from "../../engine/run.ts";
import { answerTurn } from "../../engine/turns/turn.ts";
import { newWalk } from "../../engine/walk/state.ts";
import { filePatches } from "../../git/patches.ts";
import type { Journal } from "../../journal/journal.ts";
import { type AskStep, DONE, type Role, UNRESOLVED } from "../../patterns/pattern.ts";
import { fill, type Language } from "../../platform/templates.ts";

export const COMPARER: Role = {
  name: "comparer",
  agent: "team-comparer",
  tools: ["read", "search"],
  rubric: {},
};

const KEY = "compare#1";

export function comparerFile(language: Language): string {
  const data = {
    name: COMPARER.agent,
    description: "Picks the best of several attempts.",
    tools: COMPARER.tools,
  };
  return withFrontmatter({ data, body: fill(`${language}/comparer.md`, { agent: COMPARER.agent }) });
}

/** Has a fresh judge pick one. It sees only their changes, in an order that says nothing of the attempts. */
export async function compareAttempts(given: Run, rivals: Journal[]): Promise<Journal | undefined> {
  // A hash and not a die, so that a resume shows the same order.
  const lot = ({ state }: Journal): string =>
    createHash("sha256").update(`${given.start.id} ${state.stop?.tree}`).digest("hex");
  const labelled = new Map(
    rivals
      .toSorted((a, b) => (lot(a) < lot(b) ? -1 : 1))
      .map((rival, index) => [String.fromCharCode(65 + index), rival]),
  );
  const notes = [...labelled].map(([label, { state }]) => {
    const { tree = "", evidence } = state.stop ?? {};
    const diff = diffView(filePatches(given.store, state.start?.workspace?.baseline ?? tree, tree)).text;
    const concerns = (evidence?.concerns ?? []).map(({ code, message }) => `${code}: ${message}`);
    return { from: `candidate ${label}`, text: [...concerns, diff].join("\n") };
  });
  const labels = [...labelled.keys()];
  const step: AskStep = {
    kind: "ask",
    name: "compare",
    path: [],
    next: DONE,
    else: UNRESOLVED,
    roles: [COMPARER],
    verify: false,
    judges: false,
    choices: new Map(labels.map((label) => [label, DONE])),
    passing: labels,
  };
  const place = {
    key: KEY,
    entry: KEY,
    role: COMPARER.name,
    agent: COMPARER.agent,
    step: step.name,
    round: 1,
  };
  const { choice = "" } = await withinRunTime(given.journal.state, given.settings, given.signal, (signal) =>
    answerTurn(
      newWalk({ ...given, signal }, async () => ({ target: DONE })),
      { place, role: COMPARER, step, notes },
    ),
  );
  return labelled.get(choice);
}
