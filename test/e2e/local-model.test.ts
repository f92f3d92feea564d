// What Ollama and llama-server answer when they are set up wrongly, on the real Copilot CLI.
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { bash, choose, team } from "../support/script.ts";

const RUN = ["run", "Add a file", "--yolo"];
const works = () =>
  team({ developer: [[bash("touch a"), bash("touch b"), "Done."]], reviewer: [choose("pass")] });
const counting = (tokensOf) => {
  const script = works();
  return (call) => {
    const reply = script(call);
    return { ...(typeof reply === "string" ? { text: reply } : reply), inputTokens: tokensOf(call) };
  };
};

test("a server that cuts every request to its context size fails the run, and one that counts on does not", async () => {
  const box = sandbox();
  await box.model(counting(() => 4096));
  expect(await box.json(RUN)).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("cuts each request to 4096 tokens"),
  });
  await box.model(counting(({ results }) => 4096 + 1024 * results.length));
  expect(await box.json(["resume"])).toMatchObject({ status: "passed" });
});

test("a token limit that Copilot's own prompt does not fit in is no answer", async () => {
  const box = sandbox();
  await box.model(works());
  const run = await box.json(RUN, { env: { COPILOT_PROVIDER_MAX_PROMPT_TOKENS: "3072" } });
  expect(run).toMatchObject({
    status: "failed",
    turns: [],
    reason: expect.stringContaining("context window"),
  });
});

test("a resume uses the model's corrected name", async () => {
  const box = sandbox();
  const script = works();
  await box.model((call) => (call.model === "right" ? script(call) : { status: 404, text: "not found" }));
  expect((await box.json(RUN)).hint).toContain("/v1");
  expect(await box.json(["resume"], { env: { COPILOT_MODEL: "right" } })).toMatchObject({ status: "passed" });
});
