import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { stopRepetition } from "../../src/engine/turns/repetition.ts";
import { splitReply } from "../../src/engine/turns/reply.ts";
import { processStartTime } from "../../src/platform/process-table.ts";
import { withHost } from "../support/host.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash, delegate, tool, withBlock } from "../support/script.ts";

/** A conversation's replies in order, chosen by a word in its first prompt. The last reply repeats. */
const scripts =
  (byWord) =>
  ({ messages }) => {
    const prompt = messages.find(({ role }) => role === "user").content;
    const [, replies] = Object.entries(byWord).find(([word]) => prompt.includes(word));
    const taken = messages.filter(({ role }) => role === "assistant").length;
    const reply = replies[Math.min(taken, replies.length - 1)];
    return typeof reply === "function" ? reply() : reply;
  };
const server = (name) => `echo $$ > ${name}; exec sleep 600`;
const inBackground = (command, more) =>
  tool("bash", { command, description: "Serve", mode: "async", ...more });
const until = (name) => bash(`until [ -s ${name} ]; do sleep 0.05; done`);
const isRunning = (box, name) => processStartTime(Number(box.read(name))) !== undefined;

test("a turn's answer keeps its findings, and its events have paths and cached tokens", async () => {
  const box = sandbox();
  const create = tool("create", { path: box.path("a.txt"), file_text: "a" });
  const edit = tool("edit", { path: "a.txt", old_str: "a", new_str: "b" });
  const pass = withBlock("", { choice: "pass" });
  await box.model(
    scripts({
      FINDINGS: [
        { ...create, text: "db.js:3 is open to injection.", cachedTokens: 60 },
        edit,
        withBlock("", { choice: "revise" }),
      ],
      COMMENTARY: [{ ...bash("true"), text: "Let me look." }, "All of the work is done."],
      EARLY: [{ ...bash("false"), text: pass }, "That failed."],
      SILENT: [{ ...bash("true"), text: pass }, ""],
    }),
  );
  await withHost(box, {}, async (turn, events) => {
    expect(splitReply((await turn("FINDINGS")).text)).toMatchObject({
      prose: "db.js:3 is open to injection.",
      data: { choice: "revise" },
    });
    expect(events.flatMap(({ paths }) => paths ?? [])).toEqual([box.path("a.txt"), box.path("a.txt")]);
    expect(events.at(-1)).toEqual({
      type: "spent",
      usage: { inputTokens: 300, outputTokens: 30, cachedTokens: 60 },
    });
    expect((await turn("COMMENTARY")).text).toBe("All of the work is done.");
    expect(splitReply((await turn("EARLY")).text).data).toBeUndefined();
    expect(splitReply((await turn("SILENT")).text).data).toEqual({ choice: "pass" });
  });
});

test("a failed call names its cause and the fix", async () => {
  const box = sandbox();
  await box.model(
    scripts({
      EMPTY: [""],
      TRAILS: [{ ...bash("true"), text: "Let me look." }, ""],
      LIMITED: [{ status: 429, headers: { "retry-after": "0" } }],
      LONG: [{ status: 400, text: "This model's maximum context length is 128000 tokens." }],
      STRANGER: [{ status: 401 }],
    }),
  );
  await withHost(box, {}, (turn) =>
    Promise.all(
      [
        ["EMPTY", "was empty", "Try again"],
        ["TRAILS", "was empty", "Try again"],
        ["LIMITED", "rate limit was reached", "Wait"],
        ["LONG", "context window", "larger context"],
        ["STRANGER", "401", "sign-in"],
      ].map(([prompt, cause, fix]) =>
        expect(turn(prompt)).rejects.toMatchObject({
          code: "model-failed",
          message: expect.stringContaining(cause),
          hint: expect.stringContaining(fix),
        }),
      ),
    ),
  );
});

test("a turn ends when the model has, and stops its own servers but not another turn's", async () => {
  const box = sandbox();
  const log = box.path("../mcp.log");
  const servers = {
    docs: {
      command: process.execPath,
      args: [resolve("test/support/mcp-server.mjs"), log, "look"],
      tools: ["*"],
    },
  };
  const stubborn = `trap '' TERM; ${server("forked")}`;
  const calls = await box.model(
    scripts({
      OTHER: [inBackground(server("other")), until("go"), tool("docs-look", {}), "Other done."],
      SERVE: [
        inBackground(server("attached")),
        inBackground(server("detached"), { detach: true }),
        bash(`echo "${stubborn.replaceAll("$", "\\$")}" > fork.sh; nohup sh fork.sh > /dev/null 2>&1 &`),
        ...["attached", "detached", "forked", "other"].map(until),
        "Serving.",
      ],
    }),
  );
  await withHost(box, { servers }, async (turn, events) => {
    const other = turn("OTHER");
    const { text, conversation } = await turn("SERVE");
    expect(text).toBe("Serving.");
    expect(events.findLast(({ usage }) => usage).usage.inputTokens).toBe(800);
    expect(["attached", "detached", "forked", "other"].filter((name) => isRunning(box, name))).toEqual([
      "other",
    ]);

    box.write("go", "go");
    expect((await other).text).toBe("Other done.");
    expect(box.read(log)).toContain("look\n");
    expect(isRunning(box, "other")).toBe(false);
    expect((await turn("AGAIN", { continuing: { conversation, prompt: "Go on." } })).text).toBe("Serving.");
  });
  expect(calls[0].system).toContain("no notification will come");
});

test("a role may wait for a sub-agent, whose server is stopped too", async () => {
  const box = sandbox();
  await box.model(
    scripts({
      PARENT: [
        delegate("task", { prompt: "CHILD", mode: "background" }),
        "Waiting.",
        "The child has finished its work.",
      ],
      CHILD: [bash("sleep 600 > /dev/null 2>&1 & echo $! > child; sleep 1"), "Started."],
    }),
  );
  await withHost(box, {}, async (turn) => {
    expect((await turn("PARENT")).text).toMatch(/The child has finished its work\.$/);
    expect(isRunning(box, "child")).toBe(false);
  });
});

test("a repeated command or read is stopped, and reading on through a file is not", async () => {
  const box = sandbox();
  box.write("long.txt", "line\n".repeat(30));
  const view = (line) => tool("view", { path: box.path("long.txt"), view_range: [line, line] });
  const pages = Array.from({ length: 20 }, (_, index) => view(index + 1));
  await box.model(scripts({ RUN: [bash("ls")], READ: [view(1)], PAGES: [...pages, "Read it."] }));
  await withHost(box, {}, async (turn) => {
    const agent = stopRepetition(({ prompt, observe }) => turn(prompt, { observe }));
    const take = (prompt) => agent({ agent: "worker", prompt, observe() {} });
    await expect(take("RUN")).rejects.toThrow("15 times with the same result: ls");
    await expect(take("READ")).rejects.toThrow("15 times with the same result: Viewing");
    expect((await take("PAGES")).text).toBe("Read it.");
  });
});

test("concurrent turns work in their own folders, and ask no permission for that", async () => {
  const box = sandbox();
  const folders = { FIRST: box.path("../first"), SECOND: box.path("../second") };
  for (const folder of Object.values(folders)) box.git("worktree", "add", "--detach", folder);
  const opened = [];
  const bothOpen = async (word) => {
    opened.push(word);
    await expect.poll(() => opened).toHaveLength(2);
    return tool("view", { path: `${folders[word]}/README.md` });
  };
  const work = (word) => [
    () => bothOpen(word),
    tool("create", { path: `${folders[word]}/made`, file_text: word }),
    bash("cp made copied"),
    "Done.",
  ];
  await box.model(scripts({ FIRST: work("FIRST"), SECOND: work("SECOND") }));
  const asked = [];
  const permit = async (request) => asked.push(request) && "no";
  const passed = ["--disallow-temp-dir", "--allow-tool=write", "--allow-tool=shell"];

  await withHost(box, { yolo: false, passed }, (turn) =>
    Promise.all(Object.entries(folders).map(([word, cwd]) => turn(word, { cwd, permit }))),
  );
  expect(asked).toEqual([]);
  expect([box.read("../first/copied"), box.read("../second/copied")]).toEqual(["FIRST", "SECOND"]);
  expect(box.git("status", "--porcelain")).toBe("");
});

test("words typed at a permission question reach the role", async () => {
  const box = sandbox();
  const words = "/clear is no command: use <pnpm> & {{nothing}} else";
  const calls = await box.model(({ prompt }) =>
    prompt.includes(words) ? "Understood." : bash("touch made"),
  );
  const answers = ["no", { permission: "no", words }];
  const { text } = await withHost(box, { yolo: false }, (turn) =>
    turn("Work.", { permit: async () => answers.shift() }),
  );
  expect(text).toBe("Understood.");
  expect(calls[1].prompt).toContain("asking again will not change it");
  expect(box.exists("made")).toBe(false);
});

test("the person's history and settings stay theirs, and a later launch continues a role", async () => {
  const box = sandbox();
  const home = box.env.COPILOT_HOME;
  box.write(`${home}/copilot-instructions.md`, "MY INSTRUCTIONS");
  const calls = await box.model(() => "Hello.");
  const copilot = (...args) => box.spawn("copilot", [...args, "-p", "MINE"], { reject: true });
  const heard = () =>
    calls.at(-1).messages.flatMap(({ role, content }) => (role === "user" ? content.match(/\w+$/m) : []));
  await copilot();
  const histories = () => readdirSync(`${home}/session-state`).filter((name) => !name.startsWith("."));
  const [own] = histories();
  // An older layout, which Copilot moves to settings.json when it starts.
  box.write(`${home}/config.json`, JSON.stringify({ includeCoAuthoredBy: false }));
  const log = box.path("../mcp.log");
  const docs = {
    command: process.execPath,
    args: [resolve("test/support/mcp-server.mjs"), log, "look"],
    tools: ["*"],
  };
  box.write(`${home}/mcp-config.json`, JSON.stringify({ mcpServers: { docs } }));
  const setup = { stateFolder: box.path("../state") };

  const { conversation } = await withHost(box, setup, (turn) => turn("ROLE"));
  expect(calls.at(-1).system).toContain("MY INSTRUCTIONS");
  expect(calls.at(-1).tools).toContain("docs-look");
  expect((await box.spawn("grep", ["-rl", "includeCoAuthoredBy", home])).exitCode).toBe(0);
  await withHost(box, {}, (turn) => turn("TRIAGE"));
  await withHost(box, setup, async (turn) => {
    await turn("FRESH", { continuing: { conversation, prompt: "AGAIN" } });
    expect(heard()).toEqual(["ROLE", "AGAIN"]);

    // While the launch is alive, which is how a kill would leave things.
    await copilot("--continue");
  });
  expect(heard()).toEqual(["MINE", "MINE"]);
  expect(histories()).toEqual([own]);
});
