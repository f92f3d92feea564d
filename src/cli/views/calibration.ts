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

export function calibrationText({ rows, mistakes, tokens, tokensPerAccepted: each }: Calibration): string {
  const cost = each === null ? "nothing accepted yet" : `${figure(each)} per accepted action`;
  const spent = `${count(tokens, "token")} in all; ${cost}. A row's tokens are per accepted action too. Unreviewed items count neither way.`;
  const worst = mistakes.length > 0 && confidentMistakes(mistakes);
  return joinParts([figures(rows), wrap(spent), worst, wrap(advice(rows))], "\n\n");
}

function figures(rows: Row[]): string {
  const entries = rows.map((row) => {
    const tally = OUTCOMES.filter((key) => row[key] > 0).map((key) => `${figure(row[key])} ${key}`);
    const cost = row.tokensPerAccepted === null ? [] : [count(row.tokensPerAccepted, "token")];
    const range = row.interval.map(percent).join("–");
    const rate = row.rate === null ? [] : [`${bar(row)}  ${percent(row.rate)} (${range})`];
    const lines = [...rate, [...tally, ...cost].join(", ")];
    return `${color.bold(`${row.action} ${row.confidence ?? "none"}`)}: ${row.rule}\n${prefixed("  ", lines.join("\n"))}`;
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
