import { cpSync, mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execaSync } from "execa";
import { inject } from "vitest";
import { parse } from "yaml";
import { linkToGitHub, REPO } from "./github.ts";

export const WORKFLOW = ".github/workflows/agent-patterns.yml";
export const CHECK_WORKFLOW = ".github/workflows/agent-patterns-check.yml";

let lastId = 0;

/**
 * Plays the runner for the box's workflow: each job in a fresh clone, with a token that can do only what its
 * `permissions` say. The steps' scripts run as written. The four actions that it uses are imitated.
 */
export async function runWorkflow(box, github, event, file = WORKFLOW) {
  const workflow = parse(box.read(file));
  const run = { id: ++lastId, box, github, workflow, event, uploads: new Map(), log: "" };
  run.summary = join(box.folder, `summary-${run.id}.md`);
  github.intercept = ({ isWrite, token }) => (isWrite && token === "read" ? { status: 403 } : undefined);

  const needs = {};
  for (const [name, job] of Object.entries(workflow.jobs)) {
    const context = { needs, github: { event }, inputs: event.inputs ?? {}, secrets: {} };
    const isReady = [job.needs ?? []].flat().every((need) => needs[need].result === "success");
    const matrix = passes(job.if, isReady, context)
      ? evaluate(bare(job.strategy?.matrix.job ?? "[0]"), context)
      : [];
    const ends = [];
    for (const [index, entry] of matrix.entries()) {
      ends.push(
        await runJob(run, job, { ...context, matrix: { job: entry }, strategy: { "job-index": index } }),
      );
    }
    const result = ends.length === 0 ? "skipped" : ends.every(({ ok }) => ok) ? "success" : "failure";
    needs[name] = { result, outputs: ends[0]?.outputs };
  }
  return { results: Object.values(needs).map(({ result }) => result), ...run };
}

async function runJob(run, job, given) {
  const { box, workflow } = run;
  const temp = mkdtempSync(join(box.folder, "runner-"));
  const cwd = join(temp, "clone");
  const token = Object.values(job.permissions ?? workflow.permissions).includes("write") ? "write" : "read";
  const context = { ...given, github: { ...given.github, token }, runner: { temp }, steps: {} };
  const [eventFile, pathFile, outputFile, envFile] = ["event.json", "path", "output", "env"].map((name) =>
    join(temp, name),
  );
  box.write(eventFile, JSON.stringify(run.event));
  box.write(pathFile, "");
  box.write(envFile, "");
  // The workflow must install the CLI itself.
  const path = box.env.PATH.split(delimiter).filter((folder) => folder !== inject("packed").bin);

  let ok = true;
  for (const step of job.steps) {
    if (!passes(step.if, ok, context)) continue;
    if (step.uses) {
      ACTIONS[step.uses.split("@")[0]](run, filled(step.with, context), cwd);
      continue;
    }
    box.write(outputFile, "");
    const env = {
      PATH: [...box.read(pathFile).split("\n").filter(Boolean), ...path].join(delimiter),
      HOME: temp,
      GH_TOKEN: "",
      // A runner names its host in GITHUB_SERVER_URL alone, and gh does not read that.
      GH_HOST: undefined,
      GITHUB_SERVER_URL: "http://github.localhost",
      GITHUB_ENV: envFile,
      RUNNER_TEMP: temp,
      GITHUB_REPOSITORY: REPO,
      GITHUB_EVENT_PATH: eventFile,
      GITHUB_PATH: pathFile,
      GITHUB_OUTPUT: outputFile,
      GITHUB_RUN_ID: String(run.id),
      GITHUB_STEP_SUMMARY: run.summary,
      npm_config_offline: "true",
      // As npm 12 has them by default.
      npm_config_allow_git: "none",
      npm_config_allow_remote: "none",
      ...pairsIn(box.read(envFile)),
      ...filled({ ...workflow.env, ...job.env, ...step.env }, context),
    };
    const { failed, all } = await box.spawn("bash", ["-eo", "pipefail", "-c", step.run], { cwd, env });
    run.log += `--- ${step.name}\n${all}\n`;
    ok &&= !failed;
    context.steps[step.id] = { outputs: pairsIn(box.read(outputFile)) };
  }
  return { ok, outputs: ok ? filled(job.outputs, context) : {} };
}

const pairsIn = (text) => Object.fromEntries([...text.matchAll(/^(\w+)=(.*)/gm)].map(([, ...pair]) => pair));

const ACTIONS = {
  "actions/setup-node": () => {},
  // It fetches into an empty repository, so unlike a clone it has no origin/HEAD.
  "actions/checkout": ({ box, github }, _, cwd) => {
    const git = (...args) => box.git("-C", cwd, ...args);
    box.git("init", "-q", cwd);
    git("remote", "add", "origin", box.remote);
    git(
      "-c",
      "remote.origin.followRemoteHEAD=never",
      "fetch",
      "-q",
      "origin",
      "+refs/heads/*:refs/remotes/origin/*",
    );
    git("checkout", "-q", "-B", github.defaultBranch, `refs/remotes/origin/${github.defaultBranch}`);
    linkToGitHub(box, cwd);
  },
  "actions/upload-artifact": ({ id, github, uploads }, { name, path }) => {
    uploads.set(name, path);
    uploadArtifact(github, name, path, { run: id });
  },
  "actions/download-artifact": ({ uploads }, { pattern, path }) => {
    const found = [...uploads].filter(([name]) => name.startsWith(pattern.replace("*", "")));
    // A lone artifact gets no folder of its own.
    for (const [name, from] of found)
      cpSync(from, found.length === 1 ? path : join(path, name), { recursive: true });
  },
};

export function uploadArtifact(github, name, folder, { run = ++lastId, at = new Date() } = {}) {
  const workflow_run = {
    id: run,
    repository_id: 1,
    head_repository_id: 1,
    head_branch: github.defaultBranch,
  };
  github.artifacts.push({
    id: ++lastId,
    name,
    expired: false,
    created_at: at,
    workflow_run,
    zip: zip(folder),
  });
}

function zip(folder) {
  const store = `${folder}.git`;
  const git = (...args) =>
    execaSync("git", args, { cwd: folder, env: { GIT_DIR: store, GIT_WORK_TREE: folder } }).stdout;
  mkdirSync(store);
  git("init", "-q");
  git("add", "-A");
  git("archive", `--output=${folder}.zip`, git("write-tree"));
  return readFileSync(`${folder}.zip`);
}

const EXPRESSION = /\$\{\{(.*?)\}\}/g;
const bare = (text) => text.replace(EXPRESSION, "$1");

/** Unless it asks about the status itself, a condition also needs all before it to have succeeded. */
function passes(condition = "true", ok, context) {
  return (ok || condition.includes("cancelled()")) && evaluate(bare(condition), context);
}

function filled(values = {}, context) {
  const fill = (text) => String(text).replace(EXPRESSION, (_, code) => evaluate(code, context) ?? "");
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, fill(value)]));
}

/** The expressions that the workflow uses are JavaScript too, but for their forgiving look-ups. */
function evaluate(code, context) {
  const scope = {
    ...context,
    fromJSON: JSON.parse,
    cancelled: () => false,
    startsWith: (text, start) => text?.startsWith(start),
  };
  const script = `return ${code.replace(/\.([\w-]+)/g, '?.["$1"]')}`;
  return new Function(...Object.keys(scope), script)(...Object.values(scope));
}
