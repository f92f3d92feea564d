import { count, figure, joinParts, oneLine } from "../../platform/text.ts";
import { type Calibration, EVIDENCE, type Row } from "../../review/issues/audit.ts";
import { color, prefixed, table, wrap } from "../output.ts";
import { itemSummary } from "./items.ts";

const CELLS = 21;
const SCALE = "0%       50%     100%";
const MAX_MISTAKES = 10;
const OUTCOMES = ["approved", "dismissed", "undone", "reverted", "unreviewed"] as const;

/** Rounded down, so that 199 of 200 does not read as 100%. */
const percent = (share: number): string => `${Math.floor(share * 100 + 1e-9)}%`;
const range = ({ interval }: Row): string => interval.map(percent).join("–");
const rowName = ({ action, confidence }: Row): string[] => [action, confidence ?? "none"];

export function calibrationText({ rows, mistakes, tokens, tokensPerAccepted }: Calibration): string {
  const cost =
    tokensPerAccepted === null ? "nothing accepted yet" : `${figure(tokensPerAccepted)} per accepted action`;
  const tables = tabulate(rows);
  const spent = `${count(tokens, "token")} in all; ${cost}. A row's tokens are per accepted action too. Unreviewed items count neither way.`;
  const worst = mistakes.length > 0 && confidentMistakes(mistakes);
  const figures = wrap(tables) === tables ? tables : stacked(rows);
  return joinParts([figures, wrap(spent), worst, wrap(advice(rows))], "\n\n");
}

/** A table of the outcomes, and one of the calibration. */
function tabulate(rows: Row[]): string {
  const grid = (head: string[], cells: (row: Row) => string[]): string => {
    const body = rows.map((row) => [...rowName(row), ...cells(row)]);
    // The table wraps its last column, and these have none that should wrap.
    return table([head.map((cell) => cell && color.bold(cell)), ...body], Infinity);
  };
  const outcomes = grid(["Outcomes", "", ...OUTCOMES, "tokens"], (row) => [
    ...OUTCOMES.map((key) => figure(row[key]).padStart(key.length)),
    figure(row.tokensPerAccepted).padStart("tokens".length),
  ]);
  const rate = (row: Row): string[] =>
    row.rate === null ? ["    -", "-"] : [percent(row.rate).padStart(5), range(row)];
  const head = ["Calibration", "", SCALE, "right", "95% interval", "rule"];
  return `${outcomes}\n\n${grid(head, (row) => [bar(row), ...rate(row), row.rule])}`;
}

/** Both tables, for a terminal too narrow for them. */
function stacked(rows: Row[]): string {
  const entries = rows.map((row) => {
    const tally = OUTCOMES.filter((key) => row[key] > 0).map((key) => `${figure(row[key])} ${key}`);
    const cost = row.tokensPerAccepted === null ? [] : [count(row.tokensPerAccepted, "token")];
    const rate = row.rate === null ? [] : [`${bar(row)}  ${percent(row.rate)} (${range(row)})`];
    const lines = [...rate, [...tally, ...cost].join(", ")];
    return `${color.bold(rowName(row).join(" "))}: ${row.rule}\n${prefixed("  ", lines.join("\n"))}`;
  });
  return [prefixed("  ", `${SCALE}  right (95% interval)`), ...entries].join("\n");
}

function confidentMistakes(mistakes: Calibration["mistakes"]): string {
  const latest = mistakes.length > MAX_MISTAKES ? `the latest ${MAX_MISTAKES} of ` : "";
  const rows = mistakes
    .slice(0, MAX_MISTAKES)
    .map((item) => [color.dim(item.id), item.state, itemSummary(item), oneLine(item.rationale)]);
  return `${color.bold(`Confident mistakes (${latest}${figure(mistakes.length)})`)}\n${table(rows)}`;
}

/** The interval as a line, and the rate as a dot on it. */
function bar({ rate, interval }: Row): string {
  const cellOf = (share: number): number => Math.round(share * (CELLS - 1));
  return Array.from({ length: CELLS }, (_, cell) => {
    if (rate === null || cell < cellOf(interval[0]) || cell > cellOf(interval[1])) return color.dim("·");
    return cell === cellOf(rate) ? "●" : "─";
  }).join("");
}

function advice(rows: Row[]): string {
  const lines = rows.flatMap(({ advice, action, confidence, approved, decided }) => {
    const record = `${action} at ${confidence} confidence was right in ${figure(approved)} of ${count(decided, "decision")}.`;
    if (advice === "loosen")
      return `${record} That is enough evidence to set triage.apply.${action} to ${confidence}, if you choose to.`;
    return advice === "tighten" ? `${record} Consider tightening triage.apply.${action}.` : [];
  });
  const bar = `${EVIDENCE.decisions} decisions, and an interval that starts at ${percent(EVIDENCE.rate)} or above`;
  return lines.join("\n") || `There is not enough evidence to loosen a rule. That takes ${bar}.`;
}
