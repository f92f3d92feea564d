import { cpSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { bash, choose, team, withBlock } from "../support/script.ts";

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

test("the README's commands refund a double charge once, although the case reaches refunds twice", async () => {
  const box = sandbox();
  cpSync(EXAMPLE, box.path(EXAMPLE), { recursive: true });
  const pay = refund("O-1001", 4900);
  const calls = await box.model(
    team({
      triage: [choose("billing")],
      billing: [choose("refunds")],
      refunds: [
        [pay, choose("billing")],
        [pay, confirm],
      ],
    }),
  );
  const [, commands] = /```sh\n(.*?)```/s.exec(readFileSync(`${EXAMPLE}/README.md`, "utf8"));
  const { exitCode, stdout, all } = await box.spawn("sh", ["-ec", commands]);

  expect(exitCode, all).toBe(0);
  const [reply, order] = stdout.split("\n").slice(-2);
  expect(reply).toBe("Refunded: R-1");
  expect(JSON.parse(order).refunds).toEqual([{ id: "R-1", order: "O-1001", cents: 4900 }]);
  const withShell = calls.filter(({ tools }) => tools.includes("bash")).map(({ agent }) => agent);
  expect(new Set(withShell)).toEqual(new Set(["support-refunds"]));
  expect(await box.json(["lint", "-C", "../support-demo"])).toMatchObject({ findings: [] });
});
