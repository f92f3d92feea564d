// Compares `check`, with no config, with each project's own CI commands. It runs those projects' code.
//   npm run bench:agreement -- <folder> [<name>…] [--held-out] [--quick] [--out <file>]
// The folder has installed clones, which are reset at will, and beside each a `<name>.json`:
//   { "project": "owner/name", "kind": "pnpm, Vitest", "commands": […], "fix": "<commit>", "other": "<commit>" }
// `fix` has a test. `path` may name a folder to put first on PATH, and `isHeldOut` keeps a project for --held-out.

import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { execa, execaSync } from "execa";
import { CommandShell } from "../src/checks/shell.ts";
import { breakLogic, breakStyle, putOldCodeBack } from "./faults.ts";
import { median } from "./measure.ts";

const LIMITS = { timeoutMs: 300_000, memoryBytes: 6 * 2 ** 30, signal: new AbortController().signal };
const SLOW_SUITE_MS = 4000;

const options = { "held-out": { type: "boolean" }, quick: { type: "boolean" }, out: { type: "string" } };
const { values, positionals } = parseArgs({ allowPositionals: true, options });
const [folder, ...names] = positionals;
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "ap-agreement-")));

try {
  // A copy, so that a build meanwhile does not change what is measured.
  for (const name of ["dist", "templates", "package.json"])
    cpSync(name, join(scratch, "cli", name), { recursive: true });
  const all = readdirSync(folder).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);
  const rows = new Map(values.out && existsSync(values.out) ? Object.entries(readJson(values.out)) : []);
  for (const name of names.length > 0 ? names : all) {
    const project = readJson(join(folder, `${name}.json`));
    if (Boolean(project.isHeldOut) !== Boolean(values["held-out"])) continue;
    const row = await measure(resolve(folder, name), project);
    console.log(JSON.stringify(row));
    rows.set(project.project, row);
    if (values.out) writeFileSync(values.out, `${JSON.stringify(Object.fromEntries(rows), null, 2)}\n`);
  }
  for (const isHeldOut of [false, true])
    console.table(summary([...rows.values()].filter((row) => row.isHeldOut === isHeldOut)));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

function readJson(path) {
  return JSON.parse(readFileSync(path, "utf8"));
}

async function measure(root, { project, kind, commands, fix, other, path, isHeldOut = false }) {
  const state = mkdtempSync(join(scratch, "state-"));
  const PATH = [path, process.env.PATH].filter(Boolean).join(delimiter);
  // Go would otherwise answer from its cache, which is no test run.
  const env = {
    ...process.env,
    PATH,
    CI: "true",
    GOFLAGS: "-count=1",
    TURBO_FORCE: "true",
    XDG_STATE_HOME: state,
  };
  const git = (...args) => execaSync("git", args, { cwd: root }).stdout;
  const goTo = (commit) => git("checkout", "--quiet", "--force", "--detach", commit);
  const byHand = async (lines) => {
    const [shell, started] = [new CommandShell({ root, env }, LIMITS), performance.now()];
    const failed = await shell.runUntilFailure(lines).finally(() => shell.close());
    return { isGreen: !failed, ms: Math.round(performance.now() - started) };
  };
  const check = async (base = "HEAD~1") => {
    const args = [
      join(scratch, "cli/dist/bin.js"),
      "check",
      "--base",
      base,
      "--trust",
      "--json",
      "--timeout",
      "5m",
    ];
    const { stdout, durationMs } = await execa(process.execPath, args, { cwd: root, env, reject: false });
    const { status, error, checks = [], proven, tests, concerns = [], reasons = [] } = JSON.parse(stdout);
    const found = {
      proven,
      named: tests?.ran,
      concerns: concerns.map(({ code, message }) => `${code}: ${message}`),
    };
    const why = status === "passed" ? undefined : [...reasons, error?.message].join(" ").slice(0, 300);
    return { passed: status === "passed", why, ...found, ms: Math.round(durationMs), checks };
  };
  const compare = async (base) => {
    const { checks, ms, ...checked } = await check(base);
    return { ...checked, isGreen: (await byHand(commands)).isGreen };
  };

  goTo(fix);
  const { checks, ...cold } = await check();
  const againMs = (await check()).ms;
  const own = checks.map(({ command }) => command);
  const row = { project, kind, isHeldOut, checks: own, fix: { commit: fix, ...cold, againMs } };
  if (values.quick) return row;

  // Before the plain run is timed, so that it finds its caches warm, as a contributor's does.
  row.fix.isGreen = (await byHand(commands)).isGreen;
  row.fix.plainMs = (await byHand(own)).ms;
  // Another tree with the same code, so that only the base is known.
  writeFileSync(join(root, ".gitkeep"), "");
  git("add", "--force", ".gitkeep");
  row.fix.cachedBaseMs = (await check()).ms;
  goTo(fix);
  putOldCodeBack(root, git);
  row.fix.isProvable = !(await byHand(commands)).isGreen;
  row.faults = [];
  for (const fault of [breakLogic, breakStyle]) {
    goTo(fix);
    fault(root, git);
    if (!git("status", "--porcelain")) continue;
    const { isGreen } = await byHand(commands);
    // A fault that the project's CI lets through shows nothing.
    row.faults.push({ fault: fault.name, isGreen, passed: isGreen ? undefined : (await check()).passed });
  }
  goTo(other);
  row.other = { commit: other, ...(await compare()) };
  goTo(fix);
  return row;
}

function summary(rows) {
  const commits = rows.flatMap(({ fix, other }) => [fix, other ?? []].flat());
  const red = [...commits, ...rows.flatMap(({ faults = [] }) => faults)].filter(
    ({ isGreen }) => isGreen === false,
  );
  const green = commits.filter(({ isGreen }) => isGreen);
  const fixes = rows.map(({ fix }) => fix);
  const provable = fixes.filter(({ isGreen, isProvable }) => isGreen && isProvable);
  const slow = fixes.filter(({ plainMs, passed }) => passed && plainMs > SLOW_SUITE_MS);
  const share = (list, holds) => `${list.filter(holds).length} of ${list.length}`;
  const cost = (key) =>
    `${median(slow.map((fix) => fix[key] / fix.plainMs))?.toFixed(2)}, of ${slow.length} suites`;
  return {
    "Passed, where CI's commands fail": share(red, ({ passed }) => passed),
    "Green commits failed": share(green, ({ passed }) => !passed),
    "Provable fixes proven": share(provable, ({ proven }) => proven),
    "Projects with test names": share(fixes, ({ named }) => named > 0),
    "Green commits with a concern": share(green, ({ concerns }) => concerns.length > 0),
    "Cost, in runs of the same checks": cost("ms"),
    "With the base cached": cost("cachedBaseMs"),
    "The same files again, in ms": median(fixes.map(({ againMs }) => againMs)),
  };
}
