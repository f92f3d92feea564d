import { randomUUID } from "node:crypto";
import { afterEach, expect, test, vi } from "vitest";
import which from "which";
import { executor } from "../../../src/platform/execute.ts";
import { processStartTime } from "../../../src/platform/process-table.ts";
import { killMarked } from "../../../src/platform/processes.ts";
import { sandbox } from "../../support/sandbox.ts";
import { imitating, windowsEnv } from "../../support/systems.ts";

afterEach(() => vi.unstubAllEnvs());

/** Puts a program first on this process's own PATH. */
function standIn(box, name, script) {
  box.write(`../system/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
  vi.stubEnv("PATH", `${box.path("../system")}:${process.env.PATH}`);
}

/** Starts a command line that writes the id of a `sleep` to the file `pid`. */
async function start(box, line, { env = box.env, signal } = {}) {
  const mark = randomUUID();
  const options = { cwd: box.root, env: { MARK: mark }, detached: true, signal, onOutput() {} };
  const ended = executor(env)(line, options).catch((error) => error);
  await expect.poll(() => box.exists("pid") && box.read("pid")).toMatch(/\d\n/);
  const pid = Number(box.read("pid"));
  const birth = processStartTime(pid);
  box.onDispose(() => birth && processStartTime(pid) === birth && process.kill(pid, "SIGKILL"));
  return { marker: `MARK=${mark}`, pid, ended };
}

const SLEEP = "sleep 300 >/dev/null 2>&1";
const IN_OWN_SESSION = `node -e 'const child = require("child_process").spawn("sleep", ["300"], { detached: true, env: { PATH: process.env.PATH } }); console.log(child.pid)' > pid`;

test.each([
  ["linux", "an orphan with no environment", `env -i ${SLEEP} & echo $! > pid`],
  ["linux", "a child with a session of its own and no environment", IN_OWN_SESSION],
  ["darwin", "an orphan", `${SLEEP} & echo $! > pid`],
  ["darwin", "a child with a session of its own", IN_OWN_SESSION],
])("on %s, %s is ended, though ps shows no environment", async (platform, _, line) => {
  const box = sandbox();
  standIn(box, "ps", `case " $* " in *" -E "*) exit 1 ;; esac; exec '${which.sync("ps")}' "$@"`);
  const { marker, pid, ended } = await start(box, line);
  if (line !== IN_OWN_SESSION) await ended;
  expect(processStartTime(pid)).toBeDefined();
  await imitating(process.platform === "linux" ? platform : process.platform, () => killMarked(marker));
  expect(processStartTime(pid)).toBeUndefined();
});

test("a process with another marker is left alone", async () => {
  const { pid } = await start(sandbox(), `${SLEEP} & echo $! > pid; wait`);
  await killMarked(`MARK=${randomUUID()}`);
  expect(processStartTime(pid)).toBeDefined();
});

test("a cancelled command takes what it started with it", async () => {
  const stop = new AbortController();
  const { pid } = await start(sandbox(), IN_OWN_SESSION, { signal: stop.signal });
  stop.abort();
  await expect.poll(() => processStartTime(pid)).toBeUndefined();
});

test("ps gives a process a birth that lasts, and none once it is dead", async () => {
  const { pid, marker } = await start(sandbox(), `${SLEEP} & echo $! > pid; wait`);
  const birth = () => imitating("darwin", () => processStartTime(pid));
  expect([await birth(), await birth()]).toEqual([expect.stringMatching(/^\w+$/), await birth()]);
  await killMarked(marker);
  expect(await birth()).toBeUndefined();
});

test("on Windows a cancelled command's tree goes to taskkill while its root is alive", async () => {
  const box = sandbox();
  standIn(
    box,
    "taskkill",
    `kill -0 "$2" && echo "$@" > '${box.path("asked")}' && kill -9 $(cat '${box.path("pid")}')`,
  );
  const stop = new AbortController();
  const line = `echo $$ > root; ${SLEEP} & echo $! > pid; wait`;
  const { ended } = await start(box, line, { signal: stop.signal });
  await imitating("win32", () => stop.abort());
  await ended;
  expect(box.read("asked")).toBe(`/pid ${box.read("root").trim()} /t /f\n`);
});

test("on Windows a command line runs in Git Bash, with the PATH that is spelled Path", async () => {
  const box = sandbox();
  const env = windowsEnv(box);
  let output = "";
  const run = (line) =>
    imitating("win32", () => executor(env)(line, { cwd: box.root, onOutput: (chunk) => (output += chunk) }));
  expect(await run(`FOO=1 sh -c 'echo "$FOO $SHELL_NAME"'; false | cat`)).toMatchObject({ exitCode: 1 });
  expect(output).toBe("1 Git Bash\n");

  env.Path = box.env.PATH;
  await expect(run("true")).rejects.toMatchObject({ code: "no-bash" });
});
