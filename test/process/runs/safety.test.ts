import { expect, test } from "vitest";
import { survivors } from "../../support/runs.ts";
import { installed } from "../../support/sandbox.ts";
import { bash, choose, GOOD, promptsOf, team, withBlock } from "../../support/script.ts";

const BUILD = ["run", "code_generation", "Build it"];
const PASS = choose("pass", GOOD);

test("a model's text cannot leak a secret, break the record or drive the terminal", async () => {
  const box = await installed();
  const secret = "s3cr3t_value|of*mine";
  const hostile = `\u001B]0;title\u0007\u001B[2J${secret}\n\`\`\`\n## Facts\n| a | b |\n<!-- <script>`;
  const plan = withBlock(hostile, { tasks: [{ id: 'a|b"]-->x', task: hostile }] });
  await box.model(
    team({
      planner: [plan],
      executor: [[bash("touch 'x|y'"), hostile]],
      validator: [choose("pass")],
      scribe: [hostile],
    }),
  );
  const env = { DEPLOY_TOKEN: secret };
  const args = [
    "run",
    "planner_executor",
    `Use ${secret}`,
    "--yolo",
    "--verify",
    'echo "$DEPLOY_TOKEN" | cat',
  ];
  const { all } = await box.cli(args, { env });
  const [{ id, record }] = (await box.json(["runs"], { env })).runs;
  const text = box.read(record);

  for (const shown of [all, record, text, (await box.cli(["runs", "show", id], { env })).all]) {
    expect(shown).not.toContain("s3cr3t");
    expect(shown).not.toContain("\u001B");
  }
  expect(text.match(/^## Facts|<!--|<script/gm)).toEqual(["## Facts"]);
  for (const table of text.match(/(^\|.*\n)+/gm)) {
    const widths = table
      .trim()
      .split("\n")
      .map((row) => row.split(/(?<!\\)\|/).length);
    expect(new Set(widths).size, table).toBe(1);
  }
  expect(text.split("```mermaid")[1]).not.toContain("-->x");
});

test("a secret stays out of the record when it is coloured, and after a resume that lacks it", async () => {
  const box = await installed();
  await box.model(team({ reviewer: [PASS] }));
  const env = { MY_TOKEN: "hush-first", API_KEY_PROD: "hush-second", MYSQL_PWD: "hush-third" };
  const verify = 'echo "$MY_TOKEN" | grep --color=always sh-f; echo $API_KEY_PROD $MYSQL_PWD; exit 1';
  const { id, record } = await box.json([...BUILD, "--yolo", "--max-turns", "3", "--verify", verify], {
    env,
  });
  await box.cli(["resume"]);
  await box.cli(["review", "export", "../parcel"]);

  expect(box.read(record).match(/\[redacted\]/g)).toHaveLength(3);
  expect(box.read(record) + box.read(`../parcel/runs/${id}/journal.jsonl`)).not.toContain("hush-");
});

test("a new plan that only drops a rejected task is no pass", async () => {
  const box = await installed();
  const plan = (...ids) => withBlock("The plan.", { tasks: ids.map((id) => ({ id, task: id })) });
  await box.model(
    team({ planner: [plan("a", "b"), plan("a")], validator: [choose("pass"), choose("revise")] }),
  );
  expect(await box.json(["run", "planner_executor", "Do it", "--yolo"])).toMatchObject({
    exitCode: 3,
    reason: expect.stringContaining('"b" was sent back'),
  });
});

test("a verify command that leaves a server running still ends, with its output", async () => {
  const box = await installed();
  const calls = await box.model(team({ reviewer: [PASS] }));
  const run = await box.json([...BUILD, "--yolo", "--verify", "sleep 600 & echo up-$((6 * 7))"]);
  expect([run.status, survivors(box)]).toEqual(["passed", 0]);
  expect(promptsOf(calls, "reviewer")[0]).toContain("up-42");
});

test("with no place for the record, no model is called", async () => {
  const box = await installed();
  box.write("docs", "See the wiki.\n");
  const calls = await box.model(team());
  expect([(await box.json(["run", "debate_critic", "Which?"])).error.code, calls]).toEqual([
    "no-records",
    [],
  ]);
});
