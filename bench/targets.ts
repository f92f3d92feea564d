import { equal } from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { commandLine } from "../src/platform/shell.ts";
import { bash, choose, delegate, GOOD, team, withBlock } from "../test/support/script.ts";
import { median, sideBySide, time } from "./measure.ts";

const INIT_FORMS = ["init", "init --all", "init --lang ko", "init --mcp playwright --devcontainer --actions"];

const REQUEST = "Set the limit to 5";

const ratio = ([ours, theirs]) => ({
  value: ours / theirs,
  detail: `${Math.round(ours)} ms against ${Math.round(theirs)} ms`,
});

const bareNode = (box) => () => time(box, "node", ["-e", "0"]);
const bareCopilot = (box) => () => time(box, "copilot", ["--agent", "orchestrator", "-p", "Hello"]);

async function firstInit(box, args) {
  const init = () => {
    box.git("clean", "-qfdx");
    return time(box, "agent-patterns", args);
  };
  return ratio(await sideBySide(41, init, bareNode(box)));
}

/** Each is measured in a fresh box. */
export const TARGETS = [
  {
    name: "Time of `--version` ÷ an empty Node process",
    most: 1.3,
    async measure(box) {
      return ratio(await sideBySide(41, () => time(box, "agent-patterns", ["--version"]), bareNode(box)));
    },
  },
  ...INIT_FORMS.map((command) => ({
    name: `Time of \`${command}\` ÷ an empty Node process`,
    most: 10,
    measure: (box) => firstInit(box, command.split(" ")),
  })),
  {
    name: "Time of `run orchestrator` ÷ starting that agent in plain Copilot",
    most: 1.45,
    async measure(box) {
      await box.init();
      await box.model(() => "Hello.");
      const run = () => time(box, "agent-patterns", ["run", "orchestrator", "--", "-p", "Hello"]);
      return ratio(await sideBySide(31, run, bareCopilot(box)));
    },
  },
  {
    name: "Time of a 13-turn debate ÷ 13 launches of `copilot -p`",
    most: 0.22,
    async measure(box) {
      await box.init();
      await box.model(team({ synthesizer: [choose("continue")] }));
      const debate = async () => {
        const { stdout, durationMs } = await box.cli(["run", "debate_critic", "Which?", "--json"]);
        equal(JSON.parse(stdout).turns.length, 13);
        return durationMs;
      };
      const launches = async () => {
        let total = 0;
        for (let turn = 0; turn < 13; turn++) total += await time(box, "copilot", ["-p", "Hello"]);
        return total;
      };
      const bareClient = () => time(box, "node", [resolve("bench/bare-client.mjs")]);
      const [ours, theirs, floor] = await sideBySide(5, debate, launches, bareClient);
      const { value, detail } = ratio([ours, theirs]);
      return { value, detail: `${detail}; a bare client takes ${Math.round(floor)} ms` };
    },
  },
  {
    name: "What the guard adds to `git status`, in ms",
    most: 3,
    async measure(box) {
      await box.init();
      const timing = bash(commandLine(["node", resolve("bench/git-status.mjs"), box.env.PATH]));
      const calls = await box.model(team({ developer: [[timing, "Done."]] }));
      await box.cli(["run", "code_generation", "Time it", "--yolo", "--max-turns", "2"]);
      const [guarded, bare] = JSON.parse(/\[.*\]/.exec(calls.at(-1).results[0])[0]);
      return { value: guarded - bare, detail: `${guarded.toFixed(1)} ms against ${bare.toFixed(1)} ms` };
    },
  },
  {
    name: "What the sandbox adds to a role's command, in ms",
    most: 60,
    async measure(box) {
      box.env.PATH = box.env.PATH.replace(/[^:]*no-sandbox:/, "");
      const shellCall = (flag) => async () => {
        const moments = [];
        await box.model(() =>
          moments.push(performance.now()) <= 20 ? bash(`echo ${moments.length}`) : "Done.",
        );
        await box.cli(["run", "Go.", "--yolo", "--max-turns", "1", flag]);
        equal(moments.length, 21);
        return median(moments.slice(1).map((moment, index) => moment - moments[index]));
      };
      const [confined, bare] = await sideBySide(7, shellCall("--sandbox"), shellCall("--no-sandbox"));
      return { value: confined - bare, detail: `${confined.toFixed(1)} ms against ${bare.toFixed(1)} ms` };
    },
  },
  {
    name: "What the committed hook adds to a shell call, in ms",
    most: 30,
    async measure(box) {
      await box.init("--guard");
      box.trustFolder();
      const shellCall = (commit) => async () => {
        box.git("checkout", "-q", commit);
        const moments = [];
        const calls = await box.model(() =>
          moments.push(performance.now()) <= 20 ? bash('echo "[$AGENT_PATTERNS_GUARD]"') : "Done.",
        );
        await box.spawn("copilot", ["--yolo", "-p", "Go."], { reject: true });
        equal(calls.at(-1).results[0].includes("[]"), commit !== "main");
        return median(moments.slice(1).map((moment, index) => moment - moments[index]));
      };
      box.git("checkout", "-q", "-b", "unhooked");
      box.git("rm", "-rq", ".github/hooks");
      box.commit();
      const [hooked, bare] = await sideBySide(7, shellCall("main"), shellCall("unhooked"));
      return { value: hooked - bare, detail: `${hooked.toFixed(1)} ms against ${bare.toFixed(1)} ms` };
    },
  },
  {
    name: "What a lead's hooks add to a call that needs no evidence, in ms",
    most: 100,
    async measure(box) {
      await box.init();
      const delegation = (file, args) => async () => {
        const moments = [];
        await box.model(({ agent }) => {
          if (agent !== "orchestrator") return "Read.";
          return moments.push(performance.now()) <= 10 ? delegate("code_generation-architect") : "Done.";
        });
        await box.spawn(file, [...args, "-p", "Go."], { reject: true });
        return median(moments.slice(1, 11).map((moment, index) => moment - moments[index]));
      };
      // In a folder that it does not trust, Copilot runs none of the agents' hooks.
      const [hooked, bare] = await sideBySide(
        5,
        delegation("agent-patterns", ["run", "orchestrator", "--yolo", "--"]),
        delegation("copilot", ["--agent", "orchestrator", "--yolo"]),
      );
      // One hook runs before the call, and one as the role stops.
      return {
        value: (hooked - bare) / 2,
        detail: `${hooked.toFixed(0)} ms against ${bare.toFixed(0)} ms, for two`,
      };
    },
  },
  {
    name: "Model calls of the orchestrator in Copilot's interface",
    most: 10,
    measure: async (box) => ({ value: (await watchedJob(box)).requests, detail: "" }),
  },
  {
    name: "What the orchestrator in Copilot's interface sends, in KB",
    most: 300,
    measure: async (box) => ({ value: (await watchedJob(box)).bytes / 1000, detail: "" }),
  },
  {
    name: "Bytes sent by the orchestrator when delegated ÷ in Copilot's interface",
    most: 0.5,
    async measure(box) {
      const { bytes: watched } = await watchedJob(box);
      box.git("clean", "-qfd");
      const { bytes } = await plannedJob(box, [REQUEST]);
      return { value: bytes / watched, detail: `${bytes} against ${watched}` };
    },
  },
  {
    name: "Installed size, in MB",
    most: 45,
    async measure(_, packed) {
      const folder = join(packed.folder, "lib");
      const files = readdirSync(folder, { recursive: true })
        .map((path) => statSync(join(folder, path)))
        .filter((stats) => stats.isFile());
      return { value: files.reduce((sum, { size }) => sum + size, 0) / 1e6, detail: `${files.length} files` };
    },
  },
  {
    name: "Bytes sent by `solo` ÷ plain `copilot -p`",
    most: 0.7,
    async measure(box) {
      const request = "Add five notes";
      const work = [...[1, 2, 3, 4, 5].map((note) => bash(`echo ${note} >> notes.txt`)), "Done."];
      const plain = await bytesSent(
        box,
        ({ results }) => work[results.length],
        6,
        () => box.spawn("copilot", ["--yolo", "-p", request], { reject: true }),
      );
      box.git("clean", "-qf");
      await box.init();
      const solo = await bytesSent(box, team({ developer: [work], reviewer: [choose("pass")] }), 7, () =>
        box.cli(["run", "solo", request, "--yolo"], { reject: true }),
      );
      return { value: solo / plain, detail: `${solo} against ${plain}` };
    },
  },
  {
    name: "What the default pack adds to a plain request, in characters",
    most: 3000,
    async measure(box) {
      const without = await requestSize(box);
      await box.init();
      const withPack = await requestSize(box);
      return { value: withPack - without, detail: `${withPack} against ${without}` };
    },
  },
];

/** The job by a lead that takes each step of its file. */
async function watchedJob(box) {
  box.write("package.json", JSON.stringify({ scripts: { test: "grep -x 5 limit.txt" } }));
  await box.init();
  return plannedJob(box, ["--", "-p", REQUEST]);
}

/** One task through planner_executor. */
async function plannedJob(box, args) {
  const roles = ["planner", "executor", "validator"].map((role) => `planner_executor-${role}`);
  const script = team({
    orchestrator: [[...[...roles, "team-scribe"].map((agent) => delegate(agent)), "Done."]],
    router: [choose("planner_executor")],
    planner: [withBlock("One task.", { tasks: [{ id: "limit", task: "Set the limit" }] })],
    executor: [[bash("echo 5 > limit.txt"), "Set."]],
    validator: [choose("pass", GOOD)],
  });
  const sent = await traffic(box, script, () =>
    box.cli(["run", "orchestrator", "--yolo", ...args], { reject: true }),
  );
  equal((await box.json(["runs", "show"])).status, "passed");
  return sent;
}

/** The whole body that a plain `copilot -p` sends, since its `task` tool describes every agent. */
async function requestSize(box) {
  let size;
  const server = createServer(async (request, response) => {
    size ??= (await text(request)).length;
    response.writeHead(400).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  await box.spawn("copilot", ["-p", "Hello"], {
    env: { COPILOT_MODEL: "scripted", COPILOT_PROVIDER_BASE_URL: url },
  });
  server.close();
  return size;
}

async function bytesSent(box, script, expected, launch) {
  const { bytes, requests } = await traffic(box, script, launch);
  equal(requests, expected);
  return bytes;
}

/** The requests that `launch` makes, and their bodies' size, counted on their way to the scripted model. */
async function traffic(box, script, launch) {
  const calls = await box.model(script);
  const model = box.env.COPILOT_PROVIDER_BASE_URL;
  let bytes = 0;
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    bytes += body.length;
    const reply = await fetch(new URL(request.url, model), { method: "POST", body });
    response.writeHead(reply.status, { "content-type": "text/event-stream" }).end(await reply.text());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  box.env.COPILOT_PROVIDER_BASE_URL = `http://127.0.0.1:${server.address().port}/v1`;
  await launch().finally(() => server.close());
  return { bytes, requests: calls.length };
}
