import { type Diagnosis, hasError, skipped } from "../../doctor/check.ts";
import { inspect } from "../../doctor/inspect.ts";
import { PROOFS, prove } from "../../doctor/proof.ts";
import { count, plain } from "../../platform/text.ts";
import type { Context } from "../arguments.ts";
import { EXIT } from "../exit-codes.ts";
import { interruptible } from "../interrupt.ts";
import { color, note, print, printJson } from "../output.ts";
import { table, wrap } from "../table.ts";

const PAINT = { ok: color.green, warning: color.yellow, error: color.red, skipped: color.dim };
const PROVING =
  "Trying your Copilot CLI in a scratch copy, offline, with a scripted model. No real model takes part, and no credit is spent.";

export async function doctor({ dir, json }: Context): Promise<void> {
  const { checks: looks, project } = await inspect(dir);
  if (!json) print(`${rows(looks)}\n`);

  const canProve = !hasError(looks);
  if (canProve) (json ? note : print)(wrap(PROVING));
  const proofs = canProve
    ? await interruptible((signal) => prove(project, signal))
    : PROOFS.map((name) => ({ name, ...skipped("fix the errors first") }));
  const checks = [...looks, ...proofs];
  if (hasError(checks)) process.exitCode = EXIT.error;
  if (json) return printJson({ ok: !hasError(checks), realModel: false, checks });

  const total = (status: "error" | "warning"): string =>
    count(checks.filter((check) => check.status === status).length, status);
  print(`${rows(proofs)}\n\n${total("error")}, ${total("warning")}.`);
}

function rows(checks: readonly Diagnosis[]): string {
  // Padded, so that both tables have the same columns.
  return table(
    checks.map(({ name, status, message, fix }) => [
      PAINT[status](status.padEnd("warning".length)),
      name.padEnd("shadowing".length),
      fix ? `${plain(message).trim()}\n${color.bold("Fix:")} ${plain(fix)}` : plain(message),
    ]),
  );
}
