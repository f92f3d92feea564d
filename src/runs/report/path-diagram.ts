import type { TurnState } from "../../journal/state.ts";
import { type Edge, flowchart, type Shape } from "../../platform/mermaid.ts";

const MOST_NUMBERS = 4;

/** The path that a run took, as Mermaid. Each edge has the numbers of the turns that led along it. */
export function pathDiagram(turns: readonly TurnState[], ending: string): string {
  // Turns taken side by side are one stop on the path.
  const stops = new Map<string, { roles: string[]; number: number; choice?: string }>();
  for (const [index, { entry, role, answer }] of turns.entries()) {
    const roles = [...(stops.get(entry)?.roles ?? []), role];
    stops.set(entry, { roles, number: index + 1, choice: answer?.choice });
  }
  const path = [...stops.values()].map((stop) => ({ ...stop, id: stop.roles.join(" + ") }));
  const end = `(${ending})`;

  const edges = new Map<string, { from: string; to: string; choice?: string; numbers: number[] }>();
  for (const [index, { id: from, choice, number }] of path.entries()) {
    const to = path[index + 1]?.id ?? end;
    const name = JSON.stringify([from, to, choice]);
    const edge = edges.get(name) ?? { from, to, choice, numbers: [] };
    edge.numbers.push(number);
    edges.set(name, edge);
  }

  const shapes = [...new Set(path.map(({ id }) => id))].map(
    (id): Shape<string> => ({ id, label: id, form: "box" }),
  );
  const links = [...edges.values()].map(({ from, to, choice, numbers }): Edge<string> => {
    const when = numbers.length > MOST_NUMBERS ? `×${numbers.length}` : numbers.join(", ");
    return { from, to, label: choice ? `${when}: ${choice}` : when };
  });
  return flowchart([...shapes, { id: end, label: ending, form: "end" }], links);
}
