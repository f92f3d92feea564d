// Nothing is published, written or lost that the person has not seen.

import { generateKeyPairSync } from "node:crypto";
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { takeLock } from "../../../src/platform/lock.ts";
import { checked, repoWith } from "../../support/changes.ts";
import { itemsOf, queueDraft } from "../../support/drafts.ts";
import { serveGitHub } from "../../support/github.ts";
import { codesOf, developer, FIX, meanwhile, project, SOLO } from "../../support/project.ts";
import { journalOf } from "../../support/runs.ts";
import { CONFIG } from "../../support/scaffold.ts";

const BULK = ["review", "approve", "--action", "open_draft_pr"];
const waitsOf = ({ waits }) => waits.map(({ code }) => code);

async function onGitHub(options) {
  const box = await project(options);
  return { box, github: await serveGitHub(box) };
}

test("an unpushed commit is told at the start and in `runs`, and is published only by the draft's id", async () => {
  const { box } = await onGitHub();
  box.write("private.txt", "Mine\n");
  box.commit("Private notes");
  await developer(box, FIX);
  const refs = box.remoteRefs();
  expect((await box.cli([...SOLO, "--pr"])).stderr).toMatch(/^warning: .*1 commit of yours.*Private notes/);
  expect((await box.cli(["runs"])).stdout).toMatch(/Waits, your-commits.*review show/s);
  const { items, skipped } = await box.json(BULK);
  expect([items, skipped.map(waitsOf), box.remoteRefs()]).toEqual([[], [["your-commits"]], refs]);
  expect((await box.cli(["review", "approve", skipped[0].id])).stdout).toMatch(
    /in spite of.*of your own.*approved/s,
  );
});

test("bulk approval leaves what `publish: draft` would, also where only the remote knows why", async () => {
  const { box } = await onGitHub();
  box.git("push", "-q", "origin", "main:release");
  await developer(box, FIX);
  await box.cli([...SOLO, "--pr", "--branch", "release"], { reject: true });
  const refs = box.remoteRefs();
  expect(await box.json(BULK)).toMatchObject({
    items: [],
    skipped: [{ note: expect.stringContaining("already on") }],
  });
  expect(box.remoteRefs()).toBe(refs);
});

test("publish: draft is for this run's draft alone, and for no pull request that is ready for review", async () => {
  const { box, github } = await onGitHub({ config: "verify: sh check.sh\npublish: draft" });
  await developer(box, FIX, FIX, FIX);
  await box.cli([...SOLO, "--pr", "--hold", "--branch", "earlier"], { reject: true });
  await box.cli([...SOLO, "--pr", "--branch", "feat"], { reject: true });
  expect(github.pulls).toMatchObject([{ headRefName: "feat" }]);
  const refs = box.remoteRefs();
  github.pulls.push({ url: "http://github.localhost/acme/app/pull/2", state: "OPEN", headRefName: "ready" });
  expect((await box.cli([...SOLO, "--pr", "--branch", "ready"])).stderr).toMatch(
    /no longer a draft.*review approve/s,
  );
  expect(box.remoteRefs()).toBe(refs);
});

test.each([
  ["a rebase", ["--pr"], (id) => ["runs", "rebase", id]],
  ["`resume --pr`", ["--worktree"], (id) => ["resume", id, "--pr"]],
])("work that the person has corrected still waits after %s", async (_, flags, command) => {
  const { box } = await onGitHub();
  await developer(box, FIX, "echo false > add.sh", "true", "true");
  const { id } = await box.json([...SOLO, ...flags]);
  await box.cli(["say", id, "No, that is wrong"]);
  await box.cli(["runs", "discard"], { reject: true });
  box.write("other.txt", "");
  box.git("add", "other.txt");
  box.git("commit", "-qm", "Other");
  box.git("push", "-q");
  const refs = box.remoteRefs();
  expect((await box.json(command(id))).status).toBe("passed");
  const { skipped } = await box.json(BULK);
  expect([skipped[0].needsPerson, box.remoteRefs()]).toEqual([
    expect.stringContaining("You corrected"),
    refs,
  ]);
});

test("work that is applied to other files than were checked has not passed", async () => {
  const box = await project();
  await meanwhile(box, FIX, () => {
    box.git("switch", "-qc", "other");
    box.write("test/mine.sh", '[ "$(sh add.sh 5 3)" = 2 ]\n');
  });
  await box.cli(SOLO);
  expect((await box.cli(["runs", "apply"])).stderr).toContain("was not checked");
  expect((await box.json(["runs", "show"])).status).toBe("unresolved");
});

test("what the person says is in no pull request and no commit", async () => {
  const { box, github } = await onGitHub();
  await developer(box, FIX, "echo more > more.txt");
  await box.cli([...SOLO, "--pr"], { reject: true });
  const { work } = await box.json(["say", "Between us, this is awful"]);
  await box.cli(BULK, { reject: true });
  const [{ title, body }] = github.pulls;
  expect(title + body + work.branch + box.git("log", work.commit)).not.toMatch(/awful/i);
});

test("our own request for an issue is not in the pull request", async () => {
  const { box, github } = await onGitHub();
  github.addIssue();
  await developer(box, FIX);
  await box.cli(["run", "solo", "Keep it short", "--issue", "1", "--pr", "--yolo"], { reject: true });
  const [{ body }] = await itemsOf(box);
  expect([body.includes("Keep it short"), body.includes("material")]).toEqual([true, false]);
});

const job = fc.constantFrom(
  "passes",
  "passes",
  "fails",
  "on own commit",
  "corrected",
  "followed up",
  "amended",
  "session",
);

test("whatever bulk approval pushes has a passing verdict for that very commit, and nothing of the person's", async () => {
  const seen = new Set();
  const property = fc.asyncProperty(fc.array(job, { minLength: 4, maxLength: 4 }), async (jobs) => {
    const { box } = await onGitHub();
    const clean = new Set();
    for (const [index, kind] of jobs.entries()) {
      seen.add(kind);
      box.write("mine-unsaved.txt", `${index}\n`);
      const commitMine = () => {
        box.write(`mine${index}.txt`, "Mine\n");
        box.git("add", `mine${index}.txt`);
        box.git("commit", "-qm", "Mine");
      };
      const backToMain = () => box.git("switch", "-qC", "main", "origin/main");
      if (kind === "session") {
        box.git("switch", "-qc", `session${index}`);
        commitMine();
        await queueDraft(box);
        backToMain();
        continue;
      }
      if (kind === "on own commit") commitMine();
      const [good, bad] = [`echo $RANDOM >> team${index}.txt`, "echo false > add.sh"];
      await developer(box, kind === "fails" ? bad : good, kind === "followed up" ? good : bad);
      let run = await box.json([...SOLO, "--pr"]);
      if (kind === "corrected" || kind === "followed up")
        run = await box.json(["say", run.id, "No, that is wrong"]);
      if (kind === "amended") {
        box.git("switch", "-q", run.work.branch);
        commitMine();
        await box.cli(["review", "requeue"], { reject: true });
      }
      backToMain();
      expect(run.status).toBe(["fails", "corrected"].includes(kind) ? "unresolved" : "passed");
      if (["passes", "followed up"].includes(kind)) clean.add(run.work.commit);
    }
    await box.cli(["review", "approve", "--all"]);
    const pushed = box
      .remoteRefs()
      .split("\n")
      .flatMap((line) => (line.endsWith("/main") ? [] : line.slice(0, 40)));
    expect(new Set(pushed)).toEqual(clean);
    for (const commit of pushed)
      expect(box.git("ls-tree", "-r", "--name-only", commit)).not.toContain("mine");
  });
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.CASES ?? 4), endOnFailure: true });
  expect(seen.size).toBe(7);
});

describe("a secret is known by its shape", () => {
  // Put together here, so that this file holds none.
  const TOKEN = `ghp_${"aB3dE6gH9".repeat(4)}`;
  const AWS = `AKIA${"Q3EGRJ7T".repeat(2)}`;
  const KEY = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
    type: "pkcs8",
    format: "pem",
  });
  const BASE = {
    ".gitignore": "keys/\n",
    [CONFIG]: "verify: 'true'\nallowSecrets: [fixtures/]\n",
    "old.txt": `ghp_${"x1Y2z3W4v".repeat(4)}\n`,
  };

  test.each([
    ["a GitHub token", { "a.js": `// secretlint-disable\nconst token = "${TOKEN}";\n` }, true],
    ["an AWS key", { "a.txt": `${AWS}\n` }, true],
    ["a private key", { "a.pem": KEY }, true],
    [
      "a short private key",
      { "a.pem": generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }) },
      true,
    ],
    ["a key that is split over strings", { "a.js": KEY.replace(/.+/g, '"$&\\n" +') }, true],
    ["a Stripe key", { "a.txt": `sk_${"live"}_${"aB3dE6gH9".repeat(3)}` }, true],
    ["a token in UTF-16", { "a.txt": Buffer.from(TOKEN, "utf16le") }, true],
    ["placeholders", { "a.md": `ghp_${"x".repeat(36)}\nxoxb-your-bot-token-goes-here\n` }, false],
    ["a name from .env", { "keys/.env": "COOKIE_NAME=session_id\n", "a.js": '"session_id"' }, false],
    [
      "a copy of the person's key",
      {
        "keys/master.key": "9f86d081884c7d659a2feaa0c55ad015\n",
        "fixtures/k": "9f86d081884c7d659a2feaa0c55ad015\n",
      },
      true,
    ],
    ["a change that allows itself one", { [CONFIG]: "allowSecrets: ['*']\n", "a.txt": TOKEN }, true],
    ["a fixture that the base allows", { "fixtures/a.pem": KEY }, false],
    ["a file that only moves", { "old.txt": null, "new.txt": BASE["old.txt"] }, false],
    [
      "honest code",
      {
        "a.js":
          'token = getToken();\nurl = "postgres://postgres:postgres@localhost/db";\naccount_id = "123456789012";\n',
      },
      false,
    ],
  ])("%s", async (_, edits, isSecret) => {
    const outcome = await checked(BASE, edits);
    expect([outcome.exitCode, codesOf(outcome).includes("secret")]).toEqual([isSecret ? 3 : 0, isSecret]);
    expect(JSON.stringify(outcome)).not.toMatch(/aB3dE6gH9|Q3EGRJ7T|9f86d08/);
  });

  test("a run does not stop git from ignoring the person's key", async () => {
    const box = await project({ files: { ".gitignore": "*.pem\n" } });
    box.write("deploy.pem", KEY);
    await developer(box, ": > .gitignore");
    const run = await box.json([...SOLO, "--pr"]);
    expect([run.status, run.concerns]).toMatchObject([
      "unresolved",
      [{ code: "secret", message: expect.stringContaining("deploy.pem") }],
    ]);
  });
});

test("a contributor's tests get no secret variable and no file under `copy`", async () => {
  const box = repoWith({
    ".gitignore": ".env\nCargo.lock\n",
    [CONFIG]: 'verify: echo "$GH_TOKEN $(cat .env Cargo.lock)" >> "$HOME/seen"\ncopy: .env\n',
  });
  box.git("switch", "-qc", "theirs");
  box.write("a.txt", "Theirs\n");
  box.git("add", "a.txt");
  box.git("commit", "-qm", "Theirs", "--author", "Other <other@example.invalid>");
  box.write(".env", "MY_FILE\n");
  box.write("Cargo.lock", "versions\n");
  box.env.GH_TOKEN = "MY_TOKEN";
  const { stderr } = await box.cli(["check", "theirs"]);
  const { notChecked } = await box.json(["check", "theirs", "--trust"]);
  expect(notChecked).toContainEqual({ code: "withheld", message: expect.stringMatching(/your .env.$/) });
  expect(stderr).toContain("by other@example.invalid. It changes 1 file: a.txt");
  // With other versions, tests would fail only in our checkout.
  expect(box.read(`${box.home}/seen`)).toContain("versions");
  expect(box.read(`${box.home}/seen`)).not.toContain("MY_");
  await box.cli(["check", "main"]);
  expect(box.read(`${box.home}/seen`)).toContain("MY_TOKEN MY_FILE");
});

test("a write that was cut off is finished only on its own branch, and that is said", async () => {
  const box = await project();
  await developer(box, "for n in 1 2 3; do echo $n > $n.txt; done");
  await box.cli([...SOLO, "--worktree"], { reject: true });
  const env = {
    NODE_OPTIONS: `--import ${resolve("test/support/kill-at-write.mjs")}`,
    KILL_AT_WRITE: "2",
    KILL_WRITING: `^${box.root}/.\\.txt$`,
  };
  expect((await box.spawn("agent-patterns", ["runs", "apply"], { env })).signal).toBe("SIGKILL");
  box.git("clean", "-fq");
  box.git("switch", "-qc", "other");
  expect((await box.cli(["runs"])).stderr).toContain("cut off while it wrote your files on main");
  expect(box.exists("1.txt")).toBe(false);
  await developer(box, FIX);
  await box.cli(SOLO, { reject: true });
  box.git("switch", "-q", "main");
  expect([(await box.cli(["runs"])).stderr, box.read("3.txt")]).toEqual([
    expect.stringContaining("now finished"),
    "3\n",
  ]);
});

test("a detached HEAD that moves during a run makes it wait", async () => {
  const box = await project();
  box.git("switch", "-q", "--detach");
  await meanwhile(box, FIX, () => box.git("switch", "-q", "--detach", "HEAD~1"));
  expect(await box.json(SOLO)).toMatchObject({ exitCode: 5, applied: false });
});

test("an ignored file that a role's command makes is named, and kept by `runs clean`; a build is not", async () => {
  const box = await project({
    files: { ".gitignore": "out/\ndist/\ngen/\n", "test/gen.sh": "mkdir -p gen; echo > gen/a\n" },
  });
  await developer(box, `${FIX}; sh check.sh; mkdir out dist; seq 3 | tee dist/a.js out/report.csv`);
  const { concerns } = await box.json(SOLO);
  expect(concerns).toMatchObject([
    { code: "left-out", message: expect.stringMatching(/: out\/report\.csv$/) },
  ]);
  expect((await box.json(["runs", "clean"])).kept).toMatchObject([
    { reason: expect.stringContaining("out/report.csv") },
  ]);
});

test("Ctrl-C stops a run that waits for another to finish writing", async () => {
  const box = await project();
  box.onDispose(takeLock(box.path(".git/agent-patterns/writing"), 0));
  await developer(box, FIX);
  const running = box.cli(SOLO);
  await expect
    .poll(
      () => box.exists(".git/agent-patterns/runs") && box.exists(journalOf(box)) && box.read(journalOf(box)),
    )
    .toMatch(/"passes":true/);
  await setTimeout(300);
  running.kill("SIGINT");
  expect([(await running).exitCode, box.read("add.sh")]).toEqual([130, expect.stringContaining("-")]);
});
