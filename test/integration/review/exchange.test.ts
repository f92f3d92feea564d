import { join } from "node:path";
import { expect, test } from "vitest";
import { itemsOf, queueDraft, work } from "../../support/drafts.ts";
import { linkToGitHub, serveGitHub } from "../../support/github.ts";
import { queueRequest } from "../../support/github-sources.ts";
import { sandbox } from "../../support/sandbox.ts";
import { bash, choose, team } from "../../support/script.ts";
import { label, proposal, queueFor, queueOf, reading } from "../../support/triage.ts";

/** The box's repo stands for an agent's job, and `there` for the job that applies. */
async function twoClones(config = "") {
  const box = sandbox();
  const github = await serveGitHub(box);
  const [cwd, parcels] = ["other", "parcels"].map((name) => join(box.folder, name));
  box.git("clone", "-q", "--no-local", box.remote, cwd);
  linkToGitHub(box, cwd);
  box.write(join(cwd, ".github/agent-patterns/config.yaml"), config);
  return {
    box,
    github,
    parcels,
    there: { cwd },
    send: () => box.cli(["review", "export", join(parcels, "one")], { reject: true }),
    receive: (...flags) => box.json(["review", "import", parcels, ...flags], { cwd }),
  };
}

test("from an agent's parcel only proposals count, and they are checked again", async () => {
  const { box, github, send, receive } = await twoClones("triage: { cap: 3 }");
  const issue = github.addIssue();
  const [close] = queueFor(
    box,
    issue,
    proposal("close_issue", "completed"),
    label("invented"),
    label("bug"),
    label("docs"),
  );
  queueOf(box).settle({ id: close }, "approved");
  queueOf(box).log.append(reading(issue, [label("bug")], { repo: "acme/other" }));
  await send();

  const { items, refused } = await receive("--apply");
  expect(items.map(({ state }) => state)).toEqual(["pending", "invalidated", "applied"]);
  expect(refused).toMatchObject([{ reason: "It is about acme/other." }]);
  expect(github.writes()).toEqual(["POST issues/1/labels"]);
});

test("an agent's draft cannot name another repository to open in", async () => {
  const { box, send, receive } = await twoClones("publish: draft");
  const refs = box.remoteRefs();
  work(box, "fix");
  await queueDraft(box, "--repo", "acme/other");
  await send();
  const { refused } = await receive("--apply");
  expect([refused, box.remoteRefs()]).toMatchObject([[{ reason: "It is for acme/other." }], refs]);
});

test("policy does not push a bundle onto a branch that the remote already has", async () => {
  const { box, there, send, receive } = await twoClones("publish: draft");
  box.git("push", "-q", "origin", "main:release");
  const refs = box.remoteRefs();
  await queueRequest(box, { passed: work(box, "release") });
  await send();
  expect((await receive("--apply")).items).toMatchObject([
    { state: "pending", note: expect.stringContaining("already on") },
  ]);
  expect(box.remoteRefs()).toBe(refs);
  const [{ id }] = await itemsOf(box, there);
  expect((await box.cli(["review", "show", id], there)).stdout).toMatch(/Waits, note: release is already on/);
});

test("a clone that is behind is told to fetch, and then takes the draft", async () => {
  const { box, there, send, receive } = await twoClones();
  box.commit("newer");
  box.git("push", "-q");
  const commit = work(box);
  await queueDraft(box);
  await send();
  expect(await receive()).toMatchObject({ items: [], stderr: expect.stringContaining("git fetch") });

  box.git("-C", there.cwd, "fetch", "-q", box.remote, "main:refs/remotes/origin/main");
  const [{ id }] = (await receive()).items;
  expect(await box.json(["review", "show", id, "--diff"], there)).toMatchObject({
    commit,
    diff: expect.stringContaining("+feature.txt"),
  });
});

test("a job that proposed nothing still hands on a parcel", async () => {
  const { send, receive } = await twoClones();
  await send();
  expect(await receive("--apply")).toMatchObject({ exitCode: 0, items: [] });
});

test("a damaged parcel costs the others nothing", async () => {
  const { box, github, there, parcels, send, receive } = await twoClones();
  queueFor(box, github.addIssue(), label("bug"));
  await send();
  box.write(join(parcels, "bad/review.jsonl"), "one\ntwo\n");
  expect(await receive("--apply")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("damaged") });
  expect(await itemsOf(box, there)).toMatchObject([{ state: "applied" }]);
});

test("a journal is handed on without the secrets that a command printed", async () => {
  const { box, parcels, send } = await twoClones();
  await box.init("--patterns", "handoff");
  const token = `github_pat_${"x".repeat(30)}`;
  box.env.SHOP_PASSWORD = 'made-up "word"';
  box.write("settings.txt", `before\n${token}\n${box.env.SHOP_PASSWORD}\nafter\n`);
  const withBinary = bash(`agent-patterns once look -- sh -c "cat settings.txt; printf '\\377'"`);
  const turn = [bash("cat settings.txt"), withBinary, choose("resolved")];
  await box.model(team({ triage: [choose("code")], code: [turn] }));
  const { id } = await box.json(["run", "handoff", "Look", "--yolo"]);
  const journal = `runs/${id}/journal.jsonl`;
  box.edit(`.git/agent-patterns/${journal}`, (text) => `${text}{"output":"made-up`);
  await send();

  const sent = box.read(join(parcels, "one", journal));
  expect(sent).toMatch(/before.*\[redacted\].*after/);
  expect(sent).not.toMatch(/github_pat_|made-up/);
  const inBase64 = Buffer.from(`before\n${token}`).toString("base64").slice(0, 60);
  expect([box.read(`.git/agent-patterns/${journal}`), sent].map((it) => it.includes(inBase64))).toEqual([
    true,
    false,
  ]);
  expect(box.exists(join(parcels, "one/runs", id, "material"))).toBe(false);

  box.write(`.git/agent-patterns/${journal}`, sent);
  expect(await box.json(["runs", "show", id])).toMatchObject({ status: "passed" });
});

test("an import that failed to apply an item applies it when it is run again", async () => {
  const { box, github, send, receive } = await twoClones();
  queueFor(box, github.addIssue(), label("bug"));
  await send();
  github.intercept = ({ isWrite }) => (isWrite ? { status: 502 } : undefined);
  expect((await receive("--apply")).exitCode).toBe(1);
  github.intercept = undefined;
  expect([(await receive("--apply")).exitCode, github.issue(1).labels]).toEqual([0, ["bug"]]);
});
