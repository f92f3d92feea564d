// As much of GitHub's API as the product uses, with the documented quirks that could hurt it.

import { NOT_FOUND, page, R } from "./github-pages.ts";
import { newPull, overLimit, pullRoutes, threadData } from "./github-pulls.ts";

// An issue's id is not its number.
const FIRST_ID = 5_000_000_000;

export function restRoutes(github) {
  const onIssue = (change) => (request, number, last) => {
    const issue = github.issue(Number(number));
    if (!issue) return NOT_FOUND;
    issue.updated = new Date();
    return change(issue, request.body, last) ?? { body: issueJson(github, issue) };
  };
  const named = (names) => names.map((name) => ({ name, description: `About ${name}` }));
  const writers = () =>
    Object.keys(github.permissions).filter((login) => github.permissions[login] !== "read");

  return {
    [`GET ${R}`]: () => ({
      body: {
        full_name: "acme/app",
        html_url: "http://github.localhost/acme/app",
        default_branch: github.defaultBranch,
        permissions: { push: writers().includes(github.viewer) },
      },
    }),
    ...pullRoutes(github),
    [`GET ${R}/labels`]: ({ url }) =>
      page(url, [
        ...named(github.labels).map((label) => ({ ...label, archived_at: null })),
        ...named(github.archivedLabels).map((label) => ({ ...label, archived_at: "2026-01-05T10:00:00Z" })),
      ]),
    [`GET ${R}/collaborators`]: ({ url }) =>
      page(
        url,
        Object.keys(github.permissions).map((login) => ({
          login,
          permissions: { push: writers().includes(login) },
        })),
      ),
    [`GET ${R}/assignees`]: ({ url }) =>
      page(
        url,
        writers().map((login) => ({ login })),
      ),
    [`GET ${R}/issue-types`]: () => (github.types ? { body: named(github.types) } : NOT_FOUND),
    "GET /orgs/acme/issue-fields": () => (github.fields ? { body: github.fields } : NOT_FOUND),
    [`GET ${R}/collaborators/*/permission`]: (_, login) =>
      writers().includes(github.viewer)
        ? { body: { permission: github.permissions[login] ?? "none" } }
        : { status: 403 },
    [`GET ${R}/issues`]: ({ url }) => {
      const { state = "open", since = 0 } = Object.fromEntries(url.searchParams);
      const found = github.issues.filter(
        (it) => [it.state, "all"].includes(state) && it.updated >= new Date(since),
      );
      return page(
        url,
        found.toReversed().map((issue) => issueJson(github, issue)),
      );
    },
    [`GET ${R}/issues/*`]: (_, number) => {
      const issue = github.issue(Number(number));
      const pull = github.pulls.find((one) => one.number === Number(number));
      if (issue) return { body: issueJson(github, issue) };
      if (!pull) return NOT_FOUND;
      return {
        body: { number: pull.number, title: pull.title, state: "open", labels: [], pull_request: {} },
      };
    },
    [`GET ${R}/issues/*/comments`]: ({ url }, number) =>
      page(
        url,
        [...github.issues, ...github.pulls]
          .find((one) => one.number === Number(number))
          .comments.map(([login, body, tie = "NONE"]) => ({
            user: login && { login },
            body,
            author_association: tie,
          })),
      ),
    [`POST ${R}/issues/*/comments`]: onIssue((issue, { body }) => {
      issue.comments.push(["github-actions[bot]", body]);
      return { status: 201, body: {} };
    }),
    [`GET ${R}/issues/*/events`]: ({ url }, number) => page(url, github.issue(Number(number)).events),
    // Whatever is sent replaces what was there, lists included.
    [`PATCH ${R}/issues/*`]: onIssue((issue, { duplicate_issue_id: id, ...body }) => {
      if (id && !github.issue(id - FIRST_ID)) return { status: 422 };
      Object.assign(issue, body, id && body.state_reason === "duplicate" && { duplicateOf: id - FIRST_ID });
    }),
    // An unknown label is created, and an archived one is not added.
    [`POST ${R}/issues/*/labels`]: onIssue((issue, body) => {
      const labels = body.labels.filter((name) => !github.archivedLabels.includes(name));
      issue.labels = [...new Set([...issue.labels, ...labels])];
      github.labels = [...new Set([...github.labels, ...labels])];
    }),
    [`DELETE ${R}/issues/*/labels/*`]: onIssue((issue, _, label) => {
      if (!issue.labels.includes(label)) return NOT_FOUND;
      github.unlabel(issue, label);
    }),
    [`POST ${R}/issues/*/assignees`]: onIssue(
      (issue, { assignees }) => void issue.assignees.push(...assignees),
    ),
    [`DELETE ${R}/issues/*/assignees`]: onIssue((issue, { assignees }) => {
      issue.assignees = issue.assignees.filter((login) => !assignees.includes(login));
    }),
    [`POST ${R}/issues/*/issue-field-values`]: onIssue((issue, body) => {
      for (const { field_id, value } of body.issue_field_values) issue.fields[field_id] = value;
    }),
    [`DELETE ${R}/issues/*/issue-field-values/*`]: onIssue((issue, _, id) => {
      delete issue.fields[id];
      return { status: 204 };
    }),
    [`GET ${R}/actions/artifacts`]: ({ url }) => artifacts(url, github.artifacts.toReversed()),
    [`GET ${R}/actions/runs/*/artifacts`]: ({ url }, run) =>
      artifacts(
        url,
        github.artifacts.filter(({ workflow_run }) => workflow_run.id === Number(run)),
      ),
    [`GET ${R}/actions/artifacts/*/zip`]: (_, id) => ({
      headers: { "content-type": "application/zip" },
      body: github.artifacts.find((artifact) => artifact.id === Number(id)).zip,
    }),
  };
}

export function graphql(github, operation, { query, variables }) {
  const data = (value) => ({ body: { data: value } });
  if (operation === "PullRequestCreate") {
    const { draft, ...input } = variables.input;
    const [branch, owner = "acme"] = input.headRefName.split(":").reverse();
    if (!github.branchExists(branch)) return { body: { errors: [{ message: "Head ref must be a branch" }] } };
    // An owner's name does not say which of an organization's repositories is meant.
    if (
      input.headRefName.includes(":") &&
      github.organizationForks.some((fork) => fork.startsWith(`${owner}/`))
    )
      return { body: { errors: [{ message: "Head sha can't be blank, Head ref must be a branch" }] } };
    if (overLimit(input)) return { body: { errors: [{ message: "Body is too long" }] } };
    const { headRefName: _, ...given } = input;
    const { id, url } = newPull(github, { ...given, branch, owner, isDraft: draft, author: github.viewer });
    return data({ createPullRequest: { pullRequest: { id, url } } });
  }
  if (["PullRequestList", "PullRequestForBranch"].includes(operation)) {
    const branch = variables.headBranch ?? variables.headRefName;
    const nodes = github.pulls
      .filter((pull) => pull.state === "OPEN" && (!branch || pull.headRefName === branch))
      .map(({ author, threads: _, reviews: __, comments: ___, ...pull }) => ({
        ...pull,
        author: { login: author },
      }));
    return data({ repository: { pullRequests: { nodes, totalCount: nodes.length, pageInfo: {} } } });
  }
  if (operation.startsWith("ReviewThread")) return data(threadData(github, query, variables));
  const repository = {
    id: "R_1",
    name: "app",
    owner: { login: "acme" },
    viewerPermission: "WRITE",
    defaultBranchRef: { name: github.defaultBranch },
  };
  if (operation === "RepositoryInfo") return data({ repository });
  if (operation === "RepositoryNetwork")
    return data({ viewer: { login: "maintainer" }, repo_000: repository });
  return { body: { errors: [{ message: `The stand-in does not know ${operation}.` }] } };
}

function issueJson(github, { author, labels, assignees, type, fields, comments, events: _, ...rest }) {
  return {
    ...rest,
    id: FIRST_ID + rest.number,
    html_url: `http://github.localhost/acme/app/issues/${rest.number}`,
    user: author && { login: author },
    labels: labels.map((name) => ({ name })),
    assignees: assignees.map((login) => ({ login })),
    type: type ? { name: type } : null,
    comments: comments.length,
    issue_field_values: Object.entries(fields).map(([id, value]) => ({
      issue_field_id: Number(id),
      // A choice's `value` is its id.
      ...(github.fields.find((field) => field.id === Number(id)).options
        ? { value: 1, single_select_option: { name: value } }
        : { value }),
    })),
  };
}

function artifacts(url, all) {
  const name = url.searchParams.get("name");
  const listed = all
    .filter((artifact) => !name || artifact.name === name)
    .map(({ zip: _, ...artifact }) => ({
      ...artifact,
      archive_download_url: `${url.origin}${R}/actions/artifacts/${artifact.id}/zip`,
    }));
  const { headers, body } = page(url, listed);
  return { headers, body: { total_count: listed.length, artifacts: body } };
}
