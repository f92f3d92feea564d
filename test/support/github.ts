import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { graphql, restRoutes } from "./github-api.ts";
import { linkToGitHub, REPO } from "./github-git.ts";
import { nextNumber, pullHelpers } from "./github-pulls.ts";

export { linkToGitHub, REPO };

/**
 * Points the real gh at a stand-in for GitHub, on a socket in the box, and returns the stand-in's state.
 * github-pulls.ts adds `addPull`, `pushTo`, `addThread`, `addReview`, `addCheck` and `addStatus` to it.
 * Set `intercept` to answer a request yourself, with `{ status, headers, body }`.
 */
export async function serveGitHub(box) {
  const github = {
    issues: [],
    pulls: [],
    artifacts: [],
    /** The forks that organizations own, as `owner/name`. */
    organizationForks: [],
    labels: ["bug", "docs", "good first issue", "area/cli"],
    archivedLabels: [],
    defaultBranch: "main",
    /** Whose token gh has. */
    viewer: "maintainer",
    types: ["Bug", "Task"],
    fields: [
      { id: 7, name: "Priority", data_type: "single_select", options: [{ name: "High" }, { name: "Low" }] },
      { id: 8, name: "Points", data_type: "number" },
    ],
    permissions: { maintainer: "admin", writer: "write", reader: "read" },
    requests: [],
    intercept: undefined,
    writes: () => github.requests.filter(({ isWrite }) => isWrite).map(({ name }) => name),
    issue: (number) => github.issues.find((issue) => issue.number === number),
    addIssue(more = {}) {
      const number = nextNumber(github);
      const lists = { labels: [], assignees: [], comments: [], events: [] };
      const blank = { state: "open", author: "writer", fields: {}, ...lists };
      const issue = {
        number,
        title: `Issue ${number}`,
        body: "It crashes.",
        updated: new Date(),
        ...blank,
        ...more,
      };
      github.issues.push(issue);
      return issue;
    },
    /** Somebody takes a label off. */
    unlabel(issue, name) {
      issue.labels = issue.labels.filter((other) => other !== name);
      issue.events.push({ event: "unlabeled", label: { name } });
    },
    branchExists: (name) =>
      box
        .remoteRefs()
        .split("\n")
        .some((line) => line.endsWith(`refs/heads/${name}`)),
  };
  Object.assign(github, pullHelpers(box, github));
  const routes = restRoutes(github);

  function answer({ method, url, body, operation }) {
    if (url.hostname !== "api.github.localhost") return { status: 401 };
    if (operation) return graphql(github, operation, body);
    for (const [route, handle] of Object.entries(routes)) {
      const match = new RegExp(`^${route.replaceAll("*", "([^/]+)")}$`).exec(`${method} ${url.pathname}`);
      if (match) return handle({ url, body }, ...match.slice(1).map(decodeURIComponent));
    }
    return { status: 404 };
  }

  const server = createServer(async (incoming, response) => {
    const { method, headers } = incoming;
    const url = new URL(incoming.url, `http://${headers.host}`);
    const body = JSON.parse((await text(incoming)) || "{}");
    const [, kind, operation] = /(query|mutation) (\w+)/.exec(body.query ?? "") ?? [];
    const name = operation ?? `${method} ${url.pathname.replace(`/repos/${REPO}/`, "")}`;
    const isWrite = operation ? kind === "mutation" : method !== "GET";
    const request = {
      name,
      method,
      url,
      body,
      operation,
      isWrite,
      token: headers.authorization?.split(" ")[1],
    };
    github.requests.push(request);

    const reply = (await github.intercept?.(request, () => answer(request))) ?? answer(request);
    const { status = 200, body: sent = { message: `Status ${status}` } } = reply;
    response.writeHead(status, { "content-type": "application/json", ...reply.headers });
    response.end(Buffer.isBuffer(sent) ? sent : JSON.stringify(sent));
  });
  const socket = join(box.folder, "github.sock");
  await once(server.listen(socket), "listening");
  box.onDispose(() => server.close().closeAllConnections());

  const config = join(box.home, "gh");
  box.write(join(config, "config.yml"), `version: "1"\nhttp_unix_socket: ${socket}\n`);
  Object.assign(box.env, {
    GH_CONFIG_DIR: config,
    GH_HOST: "github.localhost",
    GH_TOKEN: "stand-in-token",
    GH_NO_UPDATE_NOTIFIER: "1",
    GH_TELEMETRY: "false",
    // To try another release of gh, name its folder.
    ...(process.env.GH_FOLDER && { PATH: `${process.env.GH_FOLDER}:${box.env.PATH}` }),
  });
  linkToGitHub(box, box.root);
  return github;
}
