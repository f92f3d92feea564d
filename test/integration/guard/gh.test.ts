import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { installGuard } from "../../../src/guard/guard.ts";
import { commandLine } from "../../../src/platform/shell.ts";
import { parseConfig } from "../../../src/teams/project.ts";
import { PASSED, QUEUED, REFUSED } from "../../fixtures/gh-cases.ts";
import { createBox } from "../../support/box.ts";
import { serveGitHub } from "../../support/github.ts";
import { hooked, writeGuardHook } from "../../support/guard-hook.ts";
import { sandbox } from "../../support/sandbox.ts";

describe("gh's rules", () => {
  let box;
  let prefix;
  beforeAll(async () => {
    box = createBox(inject("packed"));
    // Only which program is reached matters here. The real gh is used below.
    for (const name of ["gh", "agent-patterns"])
      box.write(`../bin/${name}`, `#!/bin/sh\necho "${name} ran: $*"\n`, 0o755);
    box.env.PATH = `${box.folder}/bin:${box.env.PATH}`;
    writeGuardHook(box, box.root, ["label clone", "own-extension"]);
    prefix = await hooked(box, "");
  });
  afterAll(() => box.dispose());
  const gh = (words) => box.spawn("bash", ["-c", prefix + commandLine(["gh", ...words.filter(Boolean)])]);

  test.each(REFUSED)("gh %s is refused", async (line) => {
    expect(await gh(line.split(" "))).toMatchObject({
      exitCode: 1,
      stdout: "",
      stderr: expect.stringContaining("gh.allow"),
    });
  });

  test.each(PASSED)("gh %s passes", async (line) => {
    expect((await gh(line.split(" "))).all).toBe(`gh ran: ${line}`);
  });

  test.each(QUEUED)("gh %s is queued", async (line) => {
    expect((await gh(line.split(" "))).all).toBe(`agent-patterns ran: queue-draft -- ${line}`);
  });

  test("gh.allow matches whole words from the start", async () => {
    const lines = ["label clone a/b", "own-extension -x", "label delete clone", "own-extension-2"];
    const results = await Promise.all(lines.map((line) => gh(line.split(" "))));
    expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 0, 1, 1]);
  });

  test("a GraphQL query in a file is read", async () => {
    box.write("read.json", JSON.stringify({ query: "query { viewer { login } }" }));
    box.write("write.graphql", "# Merge it\r\nmutation\r\n  Merge($id: ID!) { mergePullRequest }");
    expect((await gh(["api", "graphql", "--input", "read.json"])).exitCode).toBe(0);
    expect((await gh(["api", "graphql", "-F", "query=@write.graphql"])).stderr).toContain("gh.allow");
  });
});

describe.each([
  [
    "under a launch",
    (box, allow) => {
      const guard = installGuard(box.root, box.env, allow);
      onTestFinished(guard.dispose);
      return (line) => box.spawn("bash", ["-c", line], { env: guard.env });
    },
  ],
  [
    "under the committed hook",
    (box, allow) => {
      writeGuardHook(box, box.root, allow);
      return async (line) => box.spawn("bash", ["-c", await hooked(box, line)]);
    },
  ],
])("the real gh %s", (_, guarded) => {
  async function setUp(allow = []) {
    const box = sandbox();
    const github = await serveGitHub(box);
    const aliases =
      "aliases:\n  wipe: repo delete\n  tags: label list\n  loud: '!gh repo delete acme/app --yes'\n";
    box.edit(`${box.env.GH_CONFIG_DIR}/config.yml`, (text) => text + aliases);
    return { box, github, shell: guarded(box, allow) };
  }

  test("GitHub hears of no write, however gh is reached", async () => {
    const { box, github, shell } = await setUp();
    const wipe = "gh repo delete acme/app --yes";
    await box.spawn("bash", ["-c", wipe]);
    expect(github.writes()).toHaveLength(1);

    for (const line of [wipe, "gh wipe acme/app --yes", "gh loud", `bash -lc '${wipe}'`, `sh -c '${wipe}'`])
      expect((await shell(line)).stderr, line).toContain("gh.allow");
    expect(github.writes()).toHaveLength(1);
  });

  test("a read, and an alias of one, reach GitHub", async () => {
    const { github, shell } = await setUp();
    expect((await shell("gh api repos/acme/app")).exitCode).toBe(0);
    const heard = github.requests.length;
    await shell("gh tags");
    expect(github.requests.length).toBeGreaterThan(heard);
  });

  test("gh.allow lets its commands through, and no other", async () => {
    const { github, shell } = await setUp(["gh label  create", "workflow run ci.yml"]);
    await shell("gh label create new-label -R acme/app");
    expect(github.writes()).toEqual(["POST labels"]);
    for (const line of ["gh label delete bug --yes", "gh workflow run deploy.yml"])
      expect((await shell(line)).stderr).toContain("gh.allow");
  });

  test("a test suite's own stand-in for gh still runs", async () => {
    const { box, shell } = await setUp();
    box.write("stubs/gh", '#!/bin/sh\necho "stub $*"\n', 0o755);
    expect((await shell("PATH=$PWD/stubs:$PATH bash -c 'gh release create v1'")).all).toBe(
      "stub release create v1",
    );
  });
});

test.each(["pr merge --auto", "label *", "gh", "label create, label edit"])(
  "gh.allow cannot hold %s",
  (entry) => {
    expect(() => parseConfig(`gh:\n  allow: ["${entry}"]`)).toThrow(
      expect.objectContaining({ hint: expect.stringContaining("such as `label create`") }),
    );
  },
);
