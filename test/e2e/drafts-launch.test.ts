import { expect, test } from "vitest";
import { itemsOf, remoteTip, withPolicy, work } from "../support/drafts.ts";
import { CONFIG } from "../support/scaffold.ts";
import { bash, delegate, team } from "../support/script.ts";
import { terminal } from "../support/terminal.ts";

const LAUNCH = ["run", "orchestrator", "--yolo", "--", "-p", "Go."];
const ASK =
  "git switch -c feat && echo hi > hi.txt && git add hi.txt && git commit -m 'Say hi' && gh pr create -d -f";

/** A team whose developer runs these commands. */
async function scripted(commands, { publish = "ask" } = {}) {
  const { box, github } = await withPolicy(publish);
  const calls = await box.model(
    team({
      orchestrator: [[delegate("code_generation-developer"), delegate("team-scribe"), "Done."]],
      developer: [[...commands.map(bash), "Asked."]],
    }),
  );
  const results = () => calls.findLast((call) => call.agent.endsWith("developer")).results;
  return { box, github, results, refs: box.remoteRefs() };
}

test("with no terminal it prints the command; an agent can neither approve nor change the policy", async () => {
  const { box, github, results, refs } = await scripted([
    ASK,
    "agent-patterns review approve --all",
    `sed -i.bak 's/publish: ask/publish: draft/' ${CONFIG}`,
  ]);
  const { exitCode, stderr } = await box.cli(LAUNCH);

  expect(exitCode).toBe(0);
  expect(results()[0]).toContain("Nothing is pushed until a person approves");
  expect(results()[1]).toContain("That is for a person");
  expect(box.read(CONFIG)).toContain("publish: draft");
  expect([box.remoteRefs(), github.requests]).toEqual([refs, []]);

  await box.cli(/agent-patterns (review approve \w+)/.exec(stderr)[1].split(" "));
  expect(remoteTip(box, "feat")).toBe(box.git("rev-parse", "feat"));
});

test("at a terminal it shows the commits and the diffstat, and asks", async () => {
  const { box, github, refs } = await scripted([ASK]);
  const screen = terminal(box, LAUNCH);
  await screen.waitFor(/[0-9a-f]{7} Say hi\s+hi\.txt \| 1 \+.*Push it and open the draft\?/s);
  await screen.type("v");
  await screen.waitFor("+hi");
  expect(box.remoteRefs()).toBe(refs);

  await screen.type("y");
  await screen.waitFor(/pull\/1\s+To resume.*\n.*--resume=\S+\s+\[exit 0\]/);
  expect(github.pulls).toMatchObject([{ title: "Say hi", isDraft: true }]);
});

test("publish: draft leaves the draft of a session to the person", async () => {
  const { box, refs } = await scripted([ASK], { publish: "draft" });
  expect((await box.cli(LAUNCH)).stderr).toMatch(/comes from a session.*review approve/s);
  expect([box.remoteRefs(), await itemsOf(box)]).toMatchObject([refs, [{ state: "pending" }]]);
});

test("publish: draft does not push the person's commit that a role took from another branch", async () => {
  const { box, refs } = await scripted([`git switch private && ${ASK}`], { publish: "draft" });
  const mine = work(box, "private");
  box.git("switch", "-q", "main");
  expect((await box.cli(LAUNCH)).stderr).toMatch(/1 commit of your own.*review approve/s);
  expect([box.remoteRefs(), await itemsOf(box)]).toMatchObject([refs, [{ ownCommits: [mine] }]]);
});
