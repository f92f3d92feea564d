import { expect, test } from "vitest";
import { stopRepetition } from "../../../src/engine/turns/repetition.ts";

const run = (action, output = "failed") => ({ title: "Run", action, output });
const read = (digest) => ({ title: "Viewing a.js", digest, output: "text" });
const edit = (digest) => ({
  title: "Editing",
  action: "Editing",
  paths: ["/a.js"],
  digest,
  output: "Updated.",
});

/** Makes each round's calls in one turn, and says in which round it was stopped. */
async function play(rounds, callsOf) {
  let round = 0;
  const agent = stopRepetition(async ({ observe }) => {
    for (round = 1; round <= rounds; round++) {
      for (const [index, { output, ...call }] of callsOf(round).entries()) {
        const id = `${round}.${index}`;
        observe({ type: "tool-started", id, ...call });
        observe({ type: "tool-finished", id, output });
      }
    }
    return { text: "Done." };
  });
  return agent({ agent: "developer", observe() {} }).catch(({ code, message }) => ({ code, message, round }));
}

test.each([
  ["a command", () => [run("npm test")], "npm test"],
  [
    "a command whose timing varies",
    (n) => [run("npm test", `failed in 0.${n}s <shellId: ${n}>`)],
    "npm test",
  ],
  ["a read", () => [read("1-50")], "Viewing a.js"],
  ["an edit", () => [edit("same")], "Editing"],
  ["a loop of two calls", () => [run("ls"), run("npm test")], "npm test"],
])("stops %s that is repeated", async (_, callsOf, named) => {
  const message = expect.stringContaining(`15 times with the same result: ${named}`);
  expect(await play(150, callsOf)).toEqual({ code: "repeating", message, round: 15 });
});

test.each([
  ["editing and testing", (n) => [edit(String(n)), run("npm test")]],
  ["editing, on a host with no digests", () => [edit(), run("npm test")]],
  ["reading on through a file", (n) => [read(String(n))]],
  ["a result that changes", (n) => [run("status", `${n}% done`)]],
  ["polling", () => [run("sleep 5; status")]],
  ["polling in two calls", () => [run("status"), run("sleep 0.5", "")]],
  ["waiting for a shell", () => [{ ...read("shell"), waits: true }]],
])("lets %s go on", async (_, callsOf) => {
  expect(await play(60, callsOf)).toEqual({ text: "Done." });
});

test("polling has an end too", async () => {
  expect(await play(150, () => [run("sleep 1; status")])).toMatchObject({ code: "repeating", round: 100 });
});
