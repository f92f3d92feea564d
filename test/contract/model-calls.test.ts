import { expect, test } from "vitest";
import { withHost } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash } from "../support/script.ts";
import { serveScript } from "../support/scripted-model.ts";

test("Copilot tells a cut-off reply from a whole one, and what each call cost", async () => {
  const box = sandbox();
  await box.model(({ messages, prompt, results }) => {
    const says = (word) => messages.some(({ role, content }) => role === "user" && content.includes(word));
    if (says("ENDLESS")) return { text: "And so", isCutOff: true };
    if (says("LONG")) return prompt.includes("LONG") ? { text: "Half ", isCutOff: true } : "and half.";
    return results.length === 0 ? { ...bash("true"), credits: 1.5 } : { text: "Done.", credits: 0.25 };
  });
  await withHost(box, {}, async (turn, events) => {
    await turn("PAID");
    expect(events.at(-1)).toMatchObject({ type: "spent", usage: { credits: 1.75 } });
    await expect(turn("ENDLESS")).rejects.toMatchObject({ fault: "cut-off" });
    expect((await turn("LONG")).text).toBe("Half and half.");
  });
});

test("Copilot waits out a short Retry-After itself, and logs a long one", async () => {
  const box = sandbox();
  const limited = (seconds) => ({ status: 429, headers: { "retry-after": seconds } });
  const replies = [limited("1"), "Done.", limited("900"), { status: 503, headers: { "retry-after": "600" } }];
  await box.model(() => replies.shift());
  await withHost(box, {}, async (turn, events) => {
    expect((await turn("SHORT")).text).toBe("Done.");
    expect(events).toContainEqual({ type: "delayed", fault: "rate-limit" });
    await expect(turn("LONG")).rejects.toMatchObject({ fault: "rate-limit", retryAfterMs: 900_000 });
    await expect(turn("DOWN")).rejects.toMatchObject({ fault: "server", retryAfterMs: 600_000 });
  });
});

test("a provider that is not there is told from one that refuses", async () => {
  const box = sandbox();
  const model = await serveScript(() => "");
  Object.assign(box.env, model.env);
  model.close();
  await withHost(box, {}, (turn) => expect(turn("GONE")).rejects.toMatchObject({ fault: "network" }));
});
