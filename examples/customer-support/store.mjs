// A stand-in for a shop's back end. An order may be refunded in parts, so a repeated request pays again.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const ORDERS = new URL("orders.json", import.meta.url);
// A real shop's books are not in the team's private copy. These are in the folder that started the run.
const HOME =
  process.env.AGENT_PATTERNS_RUN?.replace(/[\\/]\.git[\\/].*/, "") ?? dirname(fileURLToPath(import.meta.url));
const REFUNDS = join(HOME, "refunds.jsonl");
const USAGE = "Usage: node store.mjs show <order>\n       node store.mjs refund <order> <cents>";

const [command, id, amount = ""] = process.argv.slice(2);
if (!["show", "refund"].includes(command) || !id) refuse(USAGE);

const order = JSON.parse(readFileSync(ORDERS, "utf8")).find((each) => each.id === id);
if (!order) refuse(`There is no order ${id}. See orders.json.`);

const ledger = existsSync(REFUNDS) ? readFileSync(REFUNDS, "utf8").split("\n").filter(Boolean) : [];
const refunds = ledger.map((line) => JSON.parse(line)).filter((each) => each.order === id);
process.stdout.write(`${JSON.stringify(command === "show" ? { ...order, refunds } : refund())}\n`);

function refund() {
  if (!/^[1-9]\d*$/.test(amount)) refuse("Give the amount in whole cents, such as 4900.");
  const left = sum(order.chargesCents) - sum(refunds.map(({ cents }) => cents));
  if (Number(amount) > left) refuse(`Only ${left} cents of ${id} are left to refund. Nothing was paid.`);

  const paid = { id: `R-${ledger.length + 1}`, order: id, cents: Number(amount) };
  appendFileSync(REFUNDS, `${JSON.stringify(paid)}\n`);
  return paid;
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

function refuse(message) {
  process.stderr.write(`${message}\n`);
  process.exit(1);
}
