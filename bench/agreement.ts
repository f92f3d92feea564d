// Compares `check`, with no config, with each project's own CI commands. It runs those projects' code.
//   npm run bench:agreement -- <folder> [<name>…] [--held-out] [--only cost|teams|verdicts|proof] [--out <file>]
// The folder has installed clones, which are reset at will, and beside each a `<name>.bench.json`:
//   { "project": "owner/name", "kind": "pnpm, Vitest", "commands": […], "fix": "<commit>", "other": "<commit>" }
// `fix` has a test, and passes the commands. `path` may name a folder to put first on PATH, and `isHeldOut` keeps a project for --held-out.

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
import { availableParallelism, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { execa, execaSync } from "execa";
import pLimit from "p-limit";
import { CommandShell } from "../src/checks/shell.ts";
import { bash, choose, delegate, team } from "../test/support/script.ts";
import { serveScript } from "../test/support/scripted-model.ts";
import { breakLogic, breakStyle, dropAssertions, fixesWithTests, putOldCodeBack } from "./faults.ts";
import { median } from "./measure.ts";

const LIMITS = { timeoutMs: 300_000, memoryBytes: 6 * 2 ** 30, signal: new AbortController().signal };
const [SLOW_SUITE_MS, SETTLE_MS] = [4000, 2000];

const COMPILES = /\b(cargo|cmake|mvn|go|mypy)\b/;
const FIXES_FOR_PROOF = 5;

const [flag, text] = [{ type: "boolean" }, { type: "string" }];
const options = { "held-out": flag, only: text, out: text };
const { values, positionals } = parseArgs({ allowPositionals: true, options });
const [folder, ...names] = positionals;
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "ap-agreement-")));

try {
  // A copy, so that a build meanwhile does not change what is measured.
  for (const name of ["dist", "templates", "package.json"])
    cpSync(name, join(scratch, "cli", name), { recursive: true });
  const all = readdirSync(folder).flatMap((name) => /^(.+)\.bench\.json$/.exec(name)?.[1] ?? []);
  const projects = (names.length > 0 ? names : all)
    .map((name) => ({ root: resolve(folder, name), ...readJson(join(folder, `${name}.bench.json`)) }))
    .filter(({ isHeldOut }) => Boolean(isHeldOut) === Boolean(values["held-out"]));
  const rows = new Map(values.out && existsSync(values.out) ? Object.entries(readJson(values.out)) : []);
  const add = async (project, measure) => {
    const { project: name, kind, isHeldOut = false } = project;
    const found = await measure(project, toolsFor(project), rows.get(name));
    const row = { kind, isHeldOut, ...rows.get(name), ...found };
    console.log(JSON.stringify({ name, ...row }));
    rows.set(name, row);
    if (values.out) writeFileSync(values.out, `${JSON.stringify(Object.fromEntries(rows), null, 2)}\n`);
  };
  // What is timed runs alone.
  const wants = (part) => (values.only ?? part) === part;
  for (const project of wants("cost") ? projects : []) await add(project, measureCost);
  for (const project of wants("teams") ? projects : []) await add(project, measureTeams);
  for (const [part, measure] of Object.entries({ verdicts: compareVerdicts, proof: measureProof }))
    if (wants(part)) await pLimit(availableParallelism()).map(projects, (each) => add(each, measure));
  for (const isHeldOut of [false, true])
    console.table(summary([...rows.values()].filter((row) => row.isHeldOut === isHeldOut)));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

function readJson(path) {
  return JSON.parse(readFileSync(path, "utf8"));
}

function toolsFor({ root, path }) {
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
  const cli = (args, more) =>
    execa(process.execPath, [join(scratch, "cli/dist/bin.js"), ...args], {
      cwd: root,
      env: { ...env, ...more },
      stdin: "ignore",
      reject: false,
    });
  const check = async (...more) => {
    const flags = ["--base=HEAD~1", "--trust", "--json", "--timeout=5m"];
    // The benchmark's commits are strangers', which are otherwise confined.
    if (!more.includes("--sandbox")) flags.push("--no-sandbox");
    const { stdout, durationMs } = await cli(["check", ...flags, ...more]);
    const {
      status,
      error,
      checks = [],
      proven,
      mutants,
      tests,
      concerns = [],
      reasons = [],
    } = JSON.parse(stdout);
    const found = {
      proven,
      mutants: mutants?.tried,
      named: tests?.ran,
      concerns: concerns.map(({ code, message }) => `${code}: ${message}`),
    };
    const why = status === "passed" ? undefined : [...reasons, error?.message].join(" ").slice(0, 300);
    return { passed: status === "passed", why, ...found, ms: Math.round(durationMs), checks };
  };
  return { git, goTo, byHand, cli, check, PATH };
}

async function measureCost({ root, fix: commit }, { git, goTo, byHand, check }) {
  goTo(commit);
  const { checks, ...cold } = await check();
  // Only passes are cached, and only their cost is summed up.
  const timeAgain = async () => (cold.passed ? (await check()).ms : undefined);
  const againMs = await timeAgain();
  const own = checks.map(({ command }) => command);
  // Another tree with the same code, so that only the base is known.
  writeFileSync(join(root, ".gitkeep"), "");
  git("add", "--force", ".gitkeep");
  const cachedBaseMs = await timeAgain();
  // As after an edit: the project's builds and caches are those of the parent.
  goTo(`${commit}~1`);
  if (own.some((line) => COMPILES.test(line))) await byHand(own);
  goTo(commit);
  // A check leaves the removal of its checkout running.
  await setTimeout(SETTLE_MS);
  return { checks: own, fix: { commit, ...cold, againMs, cachedBaseMs, plainMs: (await byHand(own)).ms } };
}

/** The same fix by a scripted author on the real Copilot: delegated, and in Copilot's interface. Nothing is cached. */
async function measureTeams({ root, fix }, { git, goTo, cli, PATH }, { fix: timed } = {}) {
  if (!timed?.passed || timed.plainMs <= SLOW_SUITE_MS) return {};
  const edit = bash(`git diff --binary ${fix}~1 ${fix} | git apply`);
  const lead = [delegate("solo-developer"), delegate("solo-reviewer"), delegate("team-scribe"), "Done."];
  const time = async (args) => {
    goTo(`${fix}~1`);
    const model = await serveScript(
      team({ solo: [lead], developer: [[edit, "Done."]], reviewer: [choose("pass")] }),
    );
    const home = mkdtempSync(join(scratch, "home-"));
    const copilot = { PATH: [resolve("node_modules/.bin"), PATH].join(delimiter), COPILOT_OFFLINE: "true" };
    const env = { ...model.env, ...copilot, COPILOT_HOME: home, XDG_STATE_HOME: home };
    const before = git("ls-files", "--others", "--exclude-standard").split("\n");
    if (args.includes("-p")) await cli(["init", "--patterns", "solo"], env);
    const { durationMs } = await cli(["run", "solo", "--yolo", ...args], env).finally(model.close);
    const { status, proven } = JSON.parse((await cli(["runs", "show", "--json"], env)).stdout);
    await cli(["runs", "clean"], env);
    for (const path of git("ls-files", "--others", "--exclude-standard").split("\n"))
      if (!before.includes(path)) rmSync(join(root, path));
    goTo(fix);
    await setTimeout(SETTLE_MS);
    return { status, proven, ms: Math.round(durationMs) };
  };
  return { run: await time(["Fix it"]), session: await time(["--", "-p", "Fix it"]) };
}

async function compareVerdicts({ root, commands, fix, other }, { git, goTo, byHand, check }, timed) {
  const isGreenWith = async (commit, edit) => {
    goTo(commit);
    edit?.(root, git);
    return (edit && !git("status", "--porcelain")) || (await byHand(commands)).isGreen;
  };
  const verdict = async (...flags) => {
    const { passed, proven, why } = await check(...flags);
    return { passed, proven, why };
  };
  const confined = () => verdict("--sandbox");
  goTo(fix);
  const { checks: own, ms: _, ...first } = timed?.fix ?? (await check());
  const found = timed?.fix
    ? {}
    : { checks: own.map(({ command }) => command), fix: { commit: fix, ...first } };
  found.isFixGreen = await isGreenWith(fix);
  found.isProvable = !(await isGreenWith(fix, putOldCodeBack));
  // Half of the projects try each kind first. A fault that the project's CI lets through shows nothing.
  for (const fault of fix < "8" ? [breakStyle, breakLogic] : [breakLogic, breakStyle])
    if (!found.fault && !(await isGreenWith(fix, fault)))
      found.fault = { kind: fault.name, isGreen: false, ...(await verdict()), confined: await confined() };
  goTo(other);
  const { checks, ms, ...checked } = await check();
  found.other = { commit: other, ...checked, confined: await confined(), isGreen: await isGreenWith(other) };
  goTo(fix);
  found.confined = await confined();
  return found;
}

/** Several fixes, as they are and without their assertions. Only the tests run, since a linter would object to those. */
async function measureProof({ root, fix, commands }, { git, goTo, check }) {
  const proof = [];
  const look = async () => {
    const { passed, proven, mutants, concerns } = await check("--verify", commands[0], "--allow-failing");
    // No mutant is tried on a change that does not pass.
    const failsOnOldCode = passed && (proven || concerns.some((text) => text.startsWith("weak-tests")));
    return { failsOnOldCode, proven, mutants, concerns };
  };
  for (const commit of fixesWithTests(git, fix, FIXES_FOR_PROOF)) {
    goTo(commit);
    const asItIs = await look();
    if (asItIs.proven) dropAssertions(root, git, commit);
    proof.push({ commit, ...asItIs, stripped: asItIs.proven ? await look() : undefined });
  }
  goTo(fix);
  return { proof };
}

function summary(rows) {
  const proofs = rows.flatMap(({ proof = [] }) => proof);
  const failing = (list) => list.filter((each) => each?.failsOnOldCode);
  const fixes = rows
    .filter(({ fix }) => fix)
    .map(({ fix, isFixGreen, isProvable }) => ({ ...fix, isGreen: isFixGreen, isProvable }));
  const commits = [...fixes, ...rows.flatMap(({ other }) => other ?? [])];
  const red = [...commits, ...rows.flatMap(({ fault }) => fault ?? [])].filter(
    ({ isGreen }) => isGreen === false,
  );
  const green = commits.filter(({ isGreen }) => isGreen);
  const provable = fixes.filter(({ isGreen, isProvable }) => isGreen && isProvable);
  const slow = fixes.filter(({ plainMs, passed }) => passed && plainMs > SLOW_SUITE_MS);
  const share = (list, holds) => `${list.filter(holds).length} of ${list.length}`;
  const cost = (key) =>
    `${median(slow.map((fix) => fix[key] / fix.plainMs))?.toFixed(2)}, of ${slow.length} suites`;
  const through = (way) => {
    const passed = rows.filter((row) => row[way]?.status === "passed");
    return `${median(passed.map((row) => row[way].ms / row.fix.plainMs))?.toFixed(2)}, of ${passed.length} suites`;
  };
  return {
    "Passed, where CI's commands fail": share(red, ({ passed }) => passed),
    "Of those, with no word of the old failure": share(
      red.filter(({ passed }) => passed),
      ({ concerns = [] }) => !concerns.some((text) => text.startsWith("still-failing")),
    ),
    "Green commits failed": share(green, ({ passed }) => !passed),
    "Provable fixes proven": share(provable, ({ proven }) => proven),
    "Fixes that keep their proof under mutants": share(failing(proofs), ({ proven }) => proven),
    "Those that lose it without assertions": share(
      failing(proofs.map(({ stripped }) => stripped)),
      ({ proven }) => !proven,
    ),
    "The same verdict in the sandbox": share(
      rows
        .flatMap(({ fix, fault, other, confined }) => [{ ...fix, confined }, fault, other])
        .filter((each) => each?.confined),
      ({ passed, proven, confined }) => passed === confined.passed && proven === confined.proven,
    ),
    "Projects with test names": share(fixes, ({ named }) => named > 0),
    "Green commits with a concern": share(green, ({ concerns }) => concerns.length > 0),
    "Cost, in runs of the same checks": cost("ms"),
    "With the base cached": cost("cachedBaseMs"),
    "Through a run": through("run"),
    "Through a session": through("session"),
    "The same files again, in ms": median(fixes.flatMap(({ againMs }) => againMs ?? [])),
  };
}
