import { count, joinParts, stripControls } from "../../platform/text.ts";
import { type Diagnosis, hasError, inspect, skipped } from "../../setup/doctor/inspect.ts";
import { PROOFS, prove } from "../../setup/doctor/proof.ts";
import { command } from "../command.ts";
import { color, note, print, table, wrap } from "../output.ts";
import { interruptible } from "../terminal.ts";

const PAINT = { ok: color.green, warning: color.yellow, error: color.red, skipped: color.dim };
const PROVING =
  "Trying your Copilot CLI in a scratch copy, offline, with a scripted model. No real model takes part, and no credit is spent.";

export const doctor = command({
  name: "doctor",
  summary: "check the set-up, then test it on Copilot with a scripted model",
  details:
    "Check the set-up, then test it on Copilot with a scripted model. It works offline in a scratch copy, spends no credits, and exits 1 on an error.",
  examples: ["doctor"],
  async run({ dir, json }) {
    const { checks: looks, project } = await inspect(dir);
    if (!json) print(`${rows(looks)}\n`);
    if (!hasError(looks)) (json ? note : print)(wrap(PROVING));
    const proofs = hasError(looks)
      ? PROOFS.map((name) => ({ name, ...skipped("fix the errors first") }))
      : await interruptible((signal) => prove(project, signal));
    const checks = [...looks, ...proofs];
    const total = (status: string): string =>
      count(checks.filter((each) => each.status === status).length, status);
    const text = `${rows(proofs)}\n\n${total("error")}, ${total("warning")}.`;
    const ok = !hasError(checks);
    return { json: { ok, realModel: false, checks }, text, exitCode: Number(!ok) };
  },
});

function rows(checks: readonly Diagnosis[]): string {
  // Padded, so that both tables have the same columns.
  const row = ({ name, status, message, fix }: Diagnosis): string[] => [
    PAINT[status](status.padEnd("warning".length)),
    name.padEnd("shadowing".length),
    joinParts([stripControls(message).trim(), fix && `${color.bold("Fix:")} ${stripControls(fix)}`]),
  ];
  return table(checks.map(row));
}
