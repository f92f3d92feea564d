import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../../support/sandbox.ts";
import { bash, choose, pathOf, team, withBlock } from "../../support/script.ts";

const EXAMPLE = "examples/customer-support";

/** The command that the role's own prompt gives. */
const refund = (order, cents) => (call) =>
  bash(
    /agent-patterns once refund-.*/
      .exec(call.system)[0]
      .replaceAll("<order>", order)
      .replace("<cents>", cents),
  );
const confirm = ({ results }) => withBlock(`Refunded: ${/R-\d+/.exec(results[0])}`, { choice: "resolved" });

function copied() {
  const box = sandbox();
  cpSync(EXAMPLE, box.root, { recursive: true });
  return box;
}

test("a run that fails just after the refund is resumed, and pays nothing more", async () => {
  const box = copied();
  await box.init();
  // A part of the price, so that the store itself would pay it twice.
  const pay = refund("O-1002", 1000);
  await box.model(
    team({
      triage: [choose("technical")],
      technical: [choose("refunds")],
      refunds: [
        [pay, { status: 400 }],
        [pay, confirm],
      ],
    }),
  );
  const failed = await box.json(["run", "support", "Customer C-23: the lamp of O-1002 flickers.", "--yolo"]);
  const ledger = box.read("refunds.jsonl");
  expect([failed.status, JSON.parse(ledger).cents]).toEqual(["failed", 1000]);

  const run = await box.json(["resume"]);
  expect(pathOf(run)).toEqual([
    "triage#1 technical",
    "technical#1 refunds",
    "refunds#1 resolved",
    "finally/scribe",
  ]);
  expect([run.answer, box.read("refunds.jsonl")]).toEqual(["Refunded: R-1", ledger]);
});

test("the store pays a repeated request again, but never more than was charged", async () => {
  const box = copied();
  const ask = async (...args) => (await box.spawn("node", ["store.mjs", "refund", ...args])).all;
  expect(await ask("O-1003", "3000")).toContain("R-1");
  expect(await ask("O-1003", "3000")).toContain("R-2");
  expect(await ask("O-1003", "3000")).toContain("Only 200 cents");
  expect(await ask("O-1003", "-5")).toContain("whole cents");
  expect(await ask("O-9", "5")).toContain("no order O-9");
  expect(box.read("refunds.jsonl").trim().split("\n")).toHaveLength(2);
});
