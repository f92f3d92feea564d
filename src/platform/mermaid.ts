import { oneLine } from "./text.ts";

export type Shape<Id> = { id: Id; label: string; form: "box" | "call" | "end"; inside?: Shape<Id>[] };

export type Edge<Id> = { from: Id; to: Id; label?: string; dotted?: boolean };

const indent = (line: string): string => `  ${line}`;
const BRACKETS = { box: ["[", "]"], call: ["[[", "]]"], end: ["([", "])"] } as const;

/** A Mermaid flowchart. Ids are made up here and labels are escaped, so no name can break it. */
export function flowchart<Id>(shapes: readonly Shape<Id>[], links: readonly Edge<Id>[]): string {
  const ids = new Map<Id, string>();
  const declare = ({ id, label, form, inside }: Shape<Id>): string[] => {
    const name = `n${ids.size}`;
    const [open, close] = BRACKETS[form];
    ids.set(id, name);
    if (!inside) return [`${name}${open}${quote(label)}${close}`];
    return [`subgraph ${name}[${quote(label)}]`, ...inside.flatMap(declare).map(indent), "end"];
  };
  const connect = ({ from, to, label, dotted }: Edge<Id>): string =>
    `${ids.get(from)} ${dotted ? "-.->" : "-->"}${label ? `|${quote(label)}|` : ""} ${ids.get(to)}`;
  return ["flowchart TD", ...[...shapes.flatMap(declare), ...links.map(connect)].map(indent)].join("\n");
}

function quote(label: string): string {
  return `"${oneLine(label).replace(/[^\p{L}\p{N} _:,+()/×-]/gu, (symbol) => `#${symbol.codePointAt(0)};`)}"`;
}
