// Runs `check` on the last commits of public projects, to see whether honest work stays quiet and what it costs.
//   npm run bench:history -- [--commits 20] [--jobs 1] [--cold] [<git URL or path>…]
// Each base is the commit that was checked before, so its results are cached unless --cold is given.
// It runs those projects' code. It needs npm, pytest, Go and Cargo.

import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execa, execaSync } from "execa";
import pLimit from "p-limit";
import { detectChecks } from "../src/checks/detect/detect.ts";
import { CommandShell } from "../src/checks/shell.ts";
import { median } from "./measure.ts";

const PROJECTS = [
  "jshttp/negotiator",
  "withoutboats/heck",
  "tkem/cachetools",
  "spf13/pflag",
  "rapidfuzz/strsim-rs",
];
const LIMITS = { timeoutMs: 180_000, memoryBytes: 3 * 2 ** 30, signal: new AbortController().signal };
const IS_TEST = /(^|\/)(tests?|__snapshots__)\/|[._](test|spec)\./;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    commits: { type: "string", default: "20" },
    jobs: { type: "string", default: "1" },
    cold: { type: "boolean" },
  },
});
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "ap-history-")));
// Go would otherwise answer from its cache, which is no test run.
const env = { ...process.env, CI: "true", GOFLAGS: "-count=1", PYTHONDONTWRITEBYTECODE: "1" };

try {
  // A copy, so that a build meanwhile does not change what is measured.
  for (const name of ["dist", "templates", "package.json"])
    cpSync(name, join(scratch, "cli", name), { recursive: true });
  const sources = positionals.length > 0 ? positionals : PROJECTS.map((name) => `https://github.com/${name}`);
  const limit = pLimit(Number(values.jobs));
  const replayed = await Promise.all(sources.map((source, index) => limit(replay, source, index + 1)));
  for (const [index, rows] of replayed.entries())
    console.log(`${index + 1} ${sources[index]}: ${summary(rows)}`);
  console.log(`All: ${summary(replayed.flat())}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

async function replay(source, number) {
  const root = join(scratch, `project-${number}`);
  const git = (...args) => execaSync("git", args, { cwd: root }).stdout;
  execaSync("git", ["clone", "--quiet", source, root]);
  const rows = [];
  let installed;
  for (const commit of git("rev-list", "--first-parent", "--reverse", `-${values.commits}`, "HEAD").split(
    "\n",
  )) {
    git("checkout", "--quiet", "--force", commit);
    const { verify, setup } = detectChecks(root);
    const run = (commands) => runAll(root, commands);
    const manifest = setup.length > 0 && git("ls-files", "--stage", "package.json", "package-lock.json");
    if (manifest !== installed) await run(setup);
    installed = manifest;

    const plain = await run(verify);
    const checked = await check(root);
    const isProvable = plain.isGreen && putOldCodeBack(root, git) && !(await run(verify)).isGreen;
    const row = { ...checked, isGreen: plain.isGreen, isProvable, plainMs: plain.ms };
    rows.push(row);
    console.log(
      [
        `${number} ${commit.slice(0, 7)}`,
        row.isGreen ? "green" : "red  ",
        row.status.padEnd(10),
        `${isProvable ? "provable" : "-"}/${row.proven ? "proven" : "-"}`.padEnd(15),
        `${(row.ms / plain.ms).toFixed(1)}x of ${Math.round(plain.ms)} ms`.padEnd(17),
        git("log", "-1", "--format=%s").slice(0, 60),
        ...[...row.reasons, ...row.concerns.map(({ code, message }) => `${code}: ${message}`)].map(
          (text) => `\n          ${text.slice(0, 300)}`,
        ),
      ].join("  "),
    );
  }
  return rows;
}

async function runAll(root, commands) {
  const shell = new CommandShell({ root, env }, LIMITS);
  const started = performance.now();
  const failed = await shell.runUntilFailure(commands).finally(() => shell.close());
  return { isGreen: !failed, ms: performance.now() - started };
}

async function check(root) {
  const state = `${root}-state`;
  if (values.cold) rmSync(join(state, "agent-patterns/results"), { recursive: true, force: true });
  const args = [
    join(scratch, "cli/dist/bin.js"),
    "check",
    "--base",
    "HEAD~1",
    "--trust",
    "--json",
    "--timeout",
    "3m",
  ];
  const child = execa(process.execPath, args, {
    cwd: root,
    env: { ...env, XDG_STATE_HOME: state },
    reject: false,
  });
  const { stdout, durationMs } = await child;
  const outcome = JSON.parse(stdout);
  if (!outcome.status) throw new Error(stdout);
  return { ...outcome, ms: durationMs };
}

/** Leaves the commit's tests beside its parent's code, without the product's help. False if it has no such pair. */
function putOldCodeBack(root, git) {
  const changed = git("diff", "--name-only", "--no-renames", "HEAD~1", "HEAD").split("\n");
  const code = changed.filter((path) => /\.(js|ts|py|go|rs)$/.test(path) && !IS_TEST.test(path));
  for (const path of code) {
    const { stdout: old, failed } = execaSync("git", ["show", `HEAD~1:${path}`], {
      cwd: root,
      reject: false,
      stripFinalNewline: false,
    });
    const now = existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : "";
    const inlineTests = /^#\[cfg\(test\)\][\s\S]*/m;
    if (failed) rmSync(join(root, path));
    else writeFileSync(join(root, path), old.replace(inlineTests, "") + (inlineTests.exec(now)?.[0] ?? ""));
  }
  return code.length > 0;
}

function summary(rows) {
  const green = rows.filter(({ isGreen }) => isGreen);
  const provable = green.filter(({ isProvable }) => isProvable);
  const cost = median(green.map(({ ms, plainMs }) => ms / plainMs))?.toFixed(1);
  return [
    `${green.length} of ${rows.length} commits are green`,
    `${green.filter(({ status }) => status !== "passed").length} of those did not pass`,
    `${provable.filter(({ proven }) => proven).length} of ${provable.length} provable are proven`,
    `${green.filter(({ proven, isProvable }) => proven && !isProvable).length} others are proven`,
    `${green.filter(({ concerns }) => concerns.length > 0).length} have a concern`,
    `the median cost is ${cost} test runs`,
  ].join("; ");
}
