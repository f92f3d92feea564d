import { statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { itemsOf, queueDraft, remoteTip, shim, work } from "../../support/drafts.ts";
import { serveGitHub } from "../../support/github.ts";
import { sandbox } from "../../support/sandbox.ts";

async function withWork() {
  const box = sandbox();
  const github = await serveGitHub(box);
  return { box, github, commit: work(box), refs: box.remoteRefs() };
}

const approve = (box, id, more) => box.cli(["review", "approve", id], more);
const states = async (box) => (await itemsOf(box)).map(({ state }) => state);

describe("asking", () => {
  test("takes no network and no gh, and asking again replaces the item", async () => {
    const { box, github, commit, refs } = await withWork();
    box.write("loose.txt", "");
    const { stdout, exitCode } = await shim(box, ["pr", "create", "--draft", "--fill"], { gh: "" });
    expect(exitCode).toBe(0);
    expect(stdout).toMatch(/Nothing is pushed until a person approves.*uncommitted changes/s);

    const second = work(box, "feat", "more.txt");
    await queueDraft(box);
    expect(await itemsOf(box)).toMatchObject([
      { action: "open_draft_pr", state: "replaced", branch: "feat", commit, title: "Add feature.txt" },
      { state: "pending", commit: second, title: "feat", body: "- Add feature.txt\n- Add more.txt" },
    ]);
    expect([github.requests, box.remoteRefs(), box.git("status", "--porcelain")]).toEqual([[], refs, ""]);
    expect(statSync(box.path(".git/agent-patterns")).mode & 0o777).toBe(0o700);
  });

  test.each(["main", "master", "production"])(
    "on the default branch %s, with no origin/HEAD",
    async (name) => {
      const box = sandbox();
      box.git("branch", "-M", name);
      box.git("update-ref", "-d", "refs/remotes/origin/main");
      box.git("update-ref", `refs/remotes/origin/${name}`, "HEAD");
      box.commit();
      const { exitCode, stderr } = await shim(box, ["pr", "create", "--draft", "--fill"]);
      expect([exitCode, stderr]).toEqual([1, expect.stringContaining("Make a branch first")]);
      expect(await itemsOf(box)).toEqual([]);
    },
  );

  test.each([
    [["--base", "nowhere"], "There is no branch nowhere"],
    [["--head", "empty"], "empty has no commit that its base lacks"],
    [["--head", "main"], "main is the default branch"],
    [["--web"], 'cannot take "--web"'],
    [["--title", "two", "words"], 'cannot take "words"'],
    [["--dry-run"], "Would queue"],
  ])("with %j queues nothing", async (flags, message) => {
    const { box } = await withWork();
    box.git("branch", "empty", "main");
    expect((await shim(box, ["pr", "create", "-d", ...flags])).all).toContain(message);
    expect(await itemsOf(box)).toEqual([]);
  });

  test("other gh commands pass through untouched, or are refused before GitHub hears of them", async () => {
    const { box, github } = await withWork();
    box.edit(join(box.env.GH_CONFIG_DIR, "config.yml"), (text) => `${text}aliases:\n  land: pr merge\n`);
    for (const args of [
      ["pr", "merge", "1"],
      ["land", "1"],
    ]) {
      const { exitCode, stderr } = await shim(box, args);
      expect([exitCode, stderr]).toEqual([1, expect.stringContaining("gh pr create --draft --fill")]);
    }
    expect(github.requests).toEqual([]);

    for (const args of [
      ["api", "repos/acme/app"],
      ["api", "missing"],
    ]) {
      const { exitCode, stdout, stderr } = await box.spawn("gh", args);
      expect(await shim(box, args)).toMatchObject({ exitCode, stdout, stderr });
    }
  });
});

describe("approving", () => {
  test("pushes that commit and nothing else, and opens one draft with the words as given", async () => {
    const { box, github, commit, refs } = await withWork();
    box.git("tag", "-a", "v1", "-m", "v1");
    box.git("config", "push.followTags", "true");
    const [title, body] = ['--web $(touch x) "한글"', "- `one`\n- two & @three"];
    const args = ["pr", "create", "-d", "-t", title, "-F", "-"];
    await shim(box, args, { input: `${body} ${box.env.GH_TOKEN}` });
    const [{ id }] = await itemsOf(box);

    // Waiting for the lock blocks a thread, so neither rival may share the one that serves GitHub.
    const results = await Promise.all(
      [id, id.slice(0, 5)].map((name) => box.spawn("agent-patterns", ["review", "approve", name])),
    );
    for (const { exitCode, all } of results)
      expect([exitCode, all]).toEqual([0, expect.stringContaining("/pull/1")]);
    expect(box.remoteRefs()).toBe(`${commit} commit\trefs/heads/feat\n${refs}`);
    expect(github.pulls).toMatchObject([
      {
        isDraft: true,
        headRefName: "feat",
        baseRefName: "main",
        title,
        body: `${body.replace("@", "@\u200B")} [redacted]`,
      },
    ]);
    expect((await box.cli(["review", "undo", id])).stderr).toContain("a push cannot be undone");
  });

  test("updates the branch's draft, and leaves a stranger's from a branch of the same name", async () => {
    const { box, github } = await withWork();
    const url = "http://github.localhost/acme/app/pull/1";
    github.pulls.push({
      url,
      state: "OPEN",
      isDraft: true,
      headRefName: "feat",
      isCrossRepository: true,
      title: "Theirs",
    });
    await approve(box, await queueDraft(box));
    const commit = work(box, "feat", "more.txt");
    await approve(box, await queueDraft(box, "--title", "Better"));

    expect(remoteTip(box, "feat")).toBe(commit);
    expect(github.pulls.map(({ title }) => title)).toEqual(["Theirs", "Better"]);
  });

  test("a branch that has moved is invalidated", async () => {
    const { box, refs } = await withWork();
    const id = await queueDraft(box);
    box.commit("unseen");
    const { exitCode, all } = await approve(box, id);
    expect([exitCode, all]).toEqual([1, expect.stringContaining("feat has moved")]);
    expect([box.remoteRefs(), await states(box)]).toEqual([refs, ["invalidated"]]);
  });

  test("the remote's own word on its default branch is final", async () => {
    const { box } = await withWork();
    box.git("push", "-q", "origin", "main:feat");
    box.git("--git-dir", box.remote, "symbolic-ref", "HEAD", "refs/heads/feat");
    const refs = box.remoteRefs();
    expect((await approve(box, await queueDraft(box))).all).toContain("never pushed");
    expect(box.remoteRefs()).toBe(refs);
  });

  test("an empty remote is not given its first branch", async () => {
    const { box } = await withWork();
    box.git("--git-dir", box.remote, "update-ref", "-d", "refs/heads/main");
    expect((await approve(box, await queueDraft(box))).stderr).toContain("would become its default branch");
    expect(box.remoteRefs()).toBe("");
  });

  test("never forces", async () => {
    const { box, github } = await withWork();
    box.git("push", "-q", "origin", "feat");
    box.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*");
    box.git("commit", "-q", "--amend", "-m", "Rewritten");
    const refs = box.remoteRefs();
    expect((await approve(box, await queueDraft(box))).stderr).toContain("Nothing is ever forced");
    expect([box.remoteRefs(), github.pulls, await states(box)]).toEqual([refs, [], ["pending"]]);
  });

  test.each(["before", "after"])(
    "a failure %s GitHub makes the PR is retried with no second one",
    async (when) => {
      const { box, github } = await withWork();
      const id = await queueDraft(box);
      github.intercept = ({ name }, answer) => {
        if (name !== "PullRequestCreate") return;
        if (when === "after") answer();
        return { status: 502 };
      };
      expect((await approve(box, id)).exitCode).toBe(1);
      expect(await states(box)).toEqual(["pending"]);

      github.intercept = undefined;
      expect((await approve(box, id)).exitCode).toBe(0);
      expect([github.pulls.length, await states(box)]).toEqual([1, ["approved"]]);
    },
  );

  test("with a bad login pushes nothing", async () => {
    const { box, github, refs } = await withWork();
    github.intercept = () => ({ status: 401 });
    expect((await approve(box, await queueDraft(box))).exitCode).toBe(1);
    expect(box.remoteRefs()).toBe(refs);
  });

  test("from a fork names the fork's owner", async () => {
    const { box, github } = await withWork();
    box.git("remote", "set-url", "origin", "http://github.localhost/writer/app.git");
    box.git("remote", "add", "upstream", "http://github.localhost/acme/app.git");
    await approve(box, await queueDraft(box, "--repo", "acme/app"), { reject: true });
    expect(github.pulls).toMatchObject([{ headRefName: "feat", headRepositoryOwner: { login: "writer" } }]);
  });

  test("a dismissed draft waits for undo", async () => {
    const { box, commit, refs } = await withWork();
    const id = await queueDraft(box);
    await box.cli(["review", "dismiss", id]);
    expect((await approve(box, id)).stderr).toContain(`review undo ${id}`);
    expect(box.remoteRefs()).toBe(refs);
    await box.cli(["review", "undo", id]);
    await approve(box, id);
    expect(remoteTip(box, "feat")).toBe(commit);
  });
});
