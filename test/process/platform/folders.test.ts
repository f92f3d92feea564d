import { chmodSync, readdirSync, readlinkSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { installGuard } from "../../../src/guard/guard.ts";
import { copyTree, removeTree } from "../../../src/platform/files.ts";
import { sandbox } from "../../support/sandbox.ts";
import { imitating } from "../../support/systems.ts";

afterEach(() => vi.unstubAllEnvs());

test("a folder is copied with its links, modes and times, and removed without following a link", () => {
  const box = sandbox();
  box.write("../작업/Eyjafjallajökull/run.sh", "echo\n", 0o750);
  box.write("../outside/kept", "kept");
  utimesSync(box.path("../작업/Eyjafjallajökull/run.sh"), 1000, 1000);
  symlinkSync("../outside", box.path("../작업/link"));
  chmodSync(box.path("../작업/Eyjafjallajökull"), 0o555);

  copyTree(box.path("../작업"), box.path("../사본"));
  const { mode, mtimeMs } = statSync(box.path("../사본/Eyjafjallajökull/run.sh"));
  expect([mode & 0o777, mtimeMs, readlinkSync(box.path("../사본/link"))]).toEqual([0o750, 1e6, "../outside"]);

  for (const name of ["작업", "사본", "never there"]) removeTree(box.path(`../${name}`));
  expect(["작업", "사본", "outside/kept"].map((name) => box.exists(`../${name}`))).toEqual([
    false,
    false,
    true,
  ]);
});

test("without cp, as on Windows, the copy is the same", async () => {
  const box = sandbox();
  box.write("../작업/bin/run.sh", "echo\n", 0o750);
  utimesSync(box.path("../작업/bin/run.sh"), 1000, 1000);
  symlinkSync("bin/run.sh", box.path("../작업/link"));
  await imitating("win32", () => copyTree(box.path("../작업"), box.path("../사본")));
  const { mode, mtimeMs } = statSync(box.path("../사본/link"));
  expect([mode & 0o777, mtimeMs, readlinkSync(box.path("../사본/link"))]).toEqual([0o750, 1e6, "bin/run.sh"]);
});

test("under a TMPDIR as long as macOS has, a guarded program can still listen on a socket in its own", async () => {
  const box = sandbox();
  const long = box.path("../private/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T");
  box.write(`${long}/.keep`, "");
  vi.stubEnv("TMPDIR", long);
  const { env, dispose } = installGuard(box.root, { ...box.env, TMPDIR: long });
  const socket = `${env.TMPDIR}/pytest-of-somebody/pytest-0/db.sock`;
  box.write(`${socket}/../.keep`, "");
  const listen = `const server = net.createServer().listen("${socket}", () => { console.log(fs.existsSync("${socket}")); server.close() })`;
  expect((await box.spawn("node", ["-e", listen], { env })).all).toBe("true");
  expect(env.TMPDIR.length).toBeLessThanOrEqual(64);

  removeTree(`${env.TMPDIR}/pytest-of-somebody`);
  dispose();
  expect([box.exists(env.TMPDIR), readdirSync(long).sort()]).toEqual([
    false,
    [".keep", "node-compile-cache"],
  ]);
});
