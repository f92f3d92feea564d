import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../../support/sandbox.ts";

const read = (path) => readFileSync(path, "utf8");
test("this repository carries the pack that init writes", async () => {
  const box = sandbox();
  expect(await box.json(["-C", process.cwd(), "sync", "--check"])).toMatchObject({
    changes: [],
    notices: [],
  });
  await box.init();
  for (const name of readdirSync(box.path(".github/agents")))
    expect(read(`.github/agents/${name}`)).toBe(box.read(`.github/agents/${name}`));
});
