// The stand-in's pull requests, with their reviews and checks.
import { bareOf, commitAt, REPO, tipOf, urlOf } from "./github-git.ts";
import { connection, NOT_FOUND, page, R } from "./github-pages.ts";

const repoOf = (pull) => `${pull.headRepositoryOwner?.login ?? "acme"}/app`;

/** Issues and pull requests share their numbers. */
export const nextNumber = ({ issues, pulls }) =>
  Math.max(issues.length + pulls.length, ...[...issues, ...pulls].map(({ number = 0 }) => number)) + 1;

export function newPull(github, { branch, owner = "acme", ...more }) {
  const number = nextNumber(github);
  const pull = {
    id: `PR_${number}`,
    number,
    url: `http://github.localhost/${REPO}/pull/${number}`,
    state: "OPEN",
    author: "maintainer",
    headRefName: branch,
    headRepositoryOwner: { login: owner },
    isCrossRepository: owner !== "acme",
    comments: [],
    threads: [],
    reviews: [],
    checks: [],
    statuses: [],
    ...more,
  };
  github.pulls.push(pull);
  return pull;
}

/** What a test can do to pull requests. Each takes one of `github.pulls`. */
export function pullHelpers(box, github) {
  let lastId = 9_000_000_000;
  const headOf = (pull) => tipOf(box, repoOf(pull), pull.headRefName);
  return {
    headOf,
    /** Somebody opens one with a commit of `files`. With `owner` it comes from their fork. */
    addPull({ branch = "topic", base = "main", files = { "topic.txt": "one\n" }, ...more } = {}) {
      const blank = {
        title: "Add a topic",
        body: "As discussed.",
        author: more.owner ?? "writer",
        isDraft: false,
      };
      const pull = newPull(github, { branch, baseRefName: base, ...blank, ...more });
      commitAt(box, repoOf(pull), branch, files, base);
      const fetch = ["fetch", "-q", bareOf(box, repoOf(pull)), `+${branch}:refs/pull/${pull.number}/head`];
      box.git("--git-dir", box.remote, ...fetch);
      return pull;
    },
    /** Somebody else pushes to it. As on GitHub for a moment, refs/pull stays behind. */
    pushTo(pull, files) {
      const commit = commitAt(box, repoOf(pull), pull.headRefName, files);
      // GitHub keeps a fork's commits with the repository's.
      box.git("--git-dir", box.remote, "fetch", "-q", bareOf(box, repoOf(pull)), pull.headRefName);
      return commit;
    },
    /** `comments` are `[login, body]`. For a lone one, give `body` and perhaps `author`. */
    addThread(
      pull,
      { path, line = null, body, author = "maintainer", comments = [[author, body]], ...more },
    ) {
      const blank = {
        isResolved: false,
        isOutdated: false,
        diffSide: "RIGHT",
        startLine: null,
        originalStartLine: null,
      };
      pull.threads.push({
        id: `PRRT_${++lastId}`,
        path,
        line,
        originalLine: line,
        comments,
        ...blank,
        ...more,
      });
    },
    addReview(pull, { body, author = "maintainer", state = "CHANGES_REQUESTED" }) {
      pull.reviews.push({ id: ++lastId, user: { login: author }, state, body });
    },
    /** A check of its present head: by default a red job of Actions, whose step printed `log`. */
    addCheck(
      pull,
      { name = "test", conclusion = "failure", app = "github-actions", log, annotations = [], ...more } = {},
    ) {
      pull.checks.push({
        id: ++lastId,
        name,
        conclusion,
        app,
        log,
        annotations,
        head: headOf(pull),
        ...more,
      });
    },
    /** A commit status, as services outside GitHub report. */
    addStatus(pull, status) {
      pull.statuses.push({
        state: "failure",
        description: null,
        target_url: null,
        ...status,
        head: headOf(pull),
      });
    },
  };
}

export function pullRoutes(github) {
  const onPull = (answer) => (request, number) => {
    const pull = github.pulls.find((one) => one.number === Number(number));
    return pull ? answer(pull, request) : NOT_FOUND;
  };
  const all = (key) => github.pulls.flatMap((pull) => pull[key] ?? []);
  const checkOf = (id) => all("checks").find((check) => check.id === Number(id));
  const under = (key, { headers, body }, total_count) => ({ headers, body: { total_count, [key]: body } });

  return {
    [`GET ${R}/pulls/*`]: onPull((pull) => ({ body: pullJson(github, pull) })),
    [`PATCH ${R}/pulls/*`]: onPull((pull, { body }) =>
      overLimit(body) ? { status: 422 } : { body: pullJson(github, Object.assign(pull, body)) },
    ),
    [`GET ${R}/pulls/*/reviews`]: onPull((pull, { url }) => page(url, pull.reviews)),
    [`POST ${R}/pulls`]: ({
      body: { head, head_repo: fork, base, draft, maintainer_can_modify, ...words },
    }) => {
      if (!github.organizationForks.includes(fork) || maintainer_can_modify !== false) return { status: 422 };
      const [owner, branch] = head.split(":");
      const from = { branch, owner, headRepository: { name: fork.split("/")[1] }, isCrossRepository: true };
      const { url } = newPull(github, { ...words, ...from, baseRefName: base, isDraft: draft });
      return { status: 201, body: { html_url: url } };
    },
    "GET /repos/*/*": (_, owner, name) => ({
      body: {
        full_name: `${owner}/${name}`,
        fork: true,
        owner: { type: github.organizationForks.includes(`${owner}/${name}`) ? "Organization" : "User" },
        permissions: { push: github.viewer === owner },
      },
    }),
    // Each check stands for a run of its `workflow`, with a suite of its own.
    [`GET ${R}/actions/runs`]: ({ url }) => {
      const runs = all("checks").map(({ id, workflow = 1 }) => ({
        check_suite_id: id,
        workflow_id: workflow,
        event: "pull_request",
      }));
      return under("workflow_runs", page(url, runs), runs.length);
    },
    [`GET ${R}/commits/*/check-runs`]: ({ url }, commit) => {
      const runs = all("checks")
        .filter(({ head }) => head === commit)
        .map(checkJson);
      return under("check_runs", page(url, runs), runs.length);
    },
    [`GET ${R}/commits/*/status`]: ({ url }, commit) => {
      const statuses = all("statuses").filter(({ head }) => head === commit);
      return under("statuses", page(url, statuses), statuses.length);
    },
    [`GET ${R}/check-runs/*/annotations`]: ({ url }, id) => page(url, checkOf(id).annotations),
    // The log is behind a redirect, and is gone once it has expired.
    [`GET ${R}/actions/jobs/*/logs`]: ({ url }, id) => {
      if (checkOf(id)?.app !== "github-actions") return NOT_FOUND;
      if (checkOf(id).log === undefined) return { status: 410 };
      return { status: 302, headers: { location: `${url.origin}/blobs/${id}` } };
    },
    "GET /blobs/*": (_, id) => ({
      headers: { "content-type": "text/plain" },
      body: Buffer.from(jobLog(checkOf(id).log)),
    }),
  };
}

export const overLimit = ({ title = "", body = "" }) => title.length > 256 || body.length > 65_536;

/** Answers a query for review threads, or for more of one thread's comments. */
export function threadData(github, query, { number, id, after }) {
  const sizeOf = (field) => Number(new RegExp(`\\b${field}\\(first: (\\d+)`).exec(query)?.[1]);
  const commentsOf = (thread, cursor) =>
    connection(
      thread.comments.map(([login, body, state = "SUBMITTED"]) => ({
        body,
        state,
        diffHunk: thread.diffHunk ?? "@@ -0,0 +1 @@\n+one",
        author: login && {
          __typename: login.endsWith("[bot]") ? "Bot" : "User",
          login: login.replace("[bot]", ""),
        },
      })),
      sizeOf("comments"),
      cursor,
    );
  if (id) {
    const thread = github.pulls.flatMap(({ threads = [] }) => threads).find((one) => one.id === id);
    return { node: { comments: commentsOf(thread, after) } };
  }
  const { threads } = github.pulls.find((pull) => pull.number === number);
  const nodes = threads.map((thread) => ({ ...thread, comments: commentsOf(thread) }));
  return {
    repository: { pullRequest: { reviewThreads: connection(nodes, sizeOf("reviewThreads"), after) } },
  };
}

function pullJson(github, pull) {
  const repo = repoOf(pull);
  return {
    number: pull.number,
    html_url: pull.url,
    title: pull.title,
    body: pull.body || null,
    state: pull.state === "OPEN" ? "open" : "closed",
    merged: pull.state === "MERGED",
    draft: Boolean(pull.isDraft),
    maintainer_can_modify: Boolean(pull.isCrossRepository && pull.maintainerCanModify),
    user: { login: pull.author },
    head: {
      ref: pull.headRefName,
      sha: github.headOf(pull),
      repo: pull.isForkDeleted ? null : { full_name: repo, clone_url: urlOf(repo) },
    },
    base: { ref: pull.baseRefName, repo: { full_name: REPO } },
  };
}

function checkJson({ id, name, conclusion, app, head, annotations, summary = null }) {
  const output = { title: null, summary, text: null, annotations_count: annotations.length };
  const status = conclusion ? "completed" : "in_progress";
  const source = { app: { slug: app }, check_suite: { id }, details_url: null };
  return { id, name, status, conclusion, head_sha: head, ...source, output };
}

/** As a runner writes it: a BOM, a time on each line, colours, and steps before and after. */
function jobLog(printed) {
  const lines = [
    "##[group]Run actions/checkout@v6",
    "##[endgroup]",
    "Syncing repository: acme/app",
    "##[group]Run npm test",
    "\x1b[36;1mnpm test\x1b[0m",
    "##[endgroup]",
    ...printed.split("\n"),
    "##[error]Process completed with exit code 1.",
    "Post job cleanup.",
  ];
  return `\uFEFF${lines.map((line) => `2026-01-05T10:00:00.1234567Z ${line}\n`).join("")}`;
}
