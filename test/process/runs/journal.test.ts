import { appendFileSync, readFileSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { does, FAILING_TEST, FIX } from "../../support/project.ts";
import { journalOf, relocated } from "../../support/runs.ts";
import { installed, sandbox } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";
import { bash, choose, pathOf, team } from "../../support/script.ts";

const DEBATE = ["run", "debate_critic", "Which?"];
describe("the journal", () => {
  async function stopped() {
    const box = await installed();
    const calls = await box.model(team({ synthesizer: [choose("converged")] }));
    await box.cli([...DEBATE, "--max-turns", "2"]);
    return { box, calls, journal: journalOf(box), resume: () => box.json(["resume", "--max-turns", "9"]) };
  }

  test("is private, and loses a torn last line and nothing else", async () => {
    const { box, calls, journal, resume } = await stopped();
    expect(statSync(box.path(".git/agent-patterns")).mode & 0o777).toBe(0o700);
    appendFileSync(box.path(journal), '{"type":"answered","key":"critic#1","te');
    expect([(await resume()).status, calls.length]).toEqual(["passed", 5]);
  });

  test.each([
    ["damage", (text) => text.replace("proposer speaks", "proposer squeaks"), /damaged at line \d/],
    ["a newer version", (text) => text.replace(/"version":\d/, '"version":99'), /newer agent-patterns/],
  ])("with %s is refused, and nothing changes", async (_, change, message) => {
    const { box, calls, journal, resume } = await stopped();
    box.edit(journal, change);
    const before = box.read(journal);
    expect(await resume()).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(message) });
    expect([box.read(journal), calls.length]).toEqual([before, 2]);
    expect(await box.json(["runs"])).toMatchObject({ exitCode: 0, stderr: expect.stringMatching(message) });
  });

  test("of format 1 opens whole, and resumes", async () => {
    const box = sandbox();
    const stored = readFileSync("test/fixtures/journal-v1.jsonl", "utf8");
    const { id } = JSON.parse(stored.split("\n")[1]);
    const journal = `.git/agent-patterns/runs/${id}/journal.jsonl`;
    const before = ["planner#1", "build#1/notes/maker#1", "build#1/notes/judge#1 revise"];
    box.write(journal, stored);
    const shown = await box.json(["runs", "show", id]);
    expect(shown).toMatchObject({ status: "budget", request: "Release it", usage: { inputTokens: 500 } });
    expect(pathOf(shown)).toEqual(before);

    box.write(journal, relocated(stored, '"/repo"', JSON.stringify(box.root)));
    const again = bash("agent-patterns once announce -- sh -c 'echo sent | tee -a announced'");
    const calls = await box.model(
      team({ maker: [[again, "Done."]], judge: [choose("pass", { quality: 9 })] }),
    );
    expect(pathOf(await box.json(["resume", "--max-turns", "9"]))).toEqual([
      ...before,
      "build#1/notes/maker#2",
      "build#1/notes/judge#2 pass",
      "finally/scribe",
    ]);
    expect(calls[0].prompt).toMatch(/릴리스 노트 작성.*quality 6 < 8/s);
    expect([calls[1].results[0].includes("sent"), box.exists("announced")]).toEqual([true, false]);
  });

  test("of format 2 opens whole, and resumes", async () => {
    const box = sandbox();
    const stored = readFileSync("test/fixtures/journal-v2.jsonl", "utf8");
    const { id } = JSON.parse(stored.split("\n")[1]);
    const journal = `.git/agent-patterns/runs/${id}/journal.jsonl`;
    const passed = { status: "passed", proven: true, files: [{ path: "add.sh" }, { path: "test/sum.sh" }] };
    const path = [
      ...["plan-first#1", "plan-first#1/revised#1"],
      ...["developer#1", "reviewer#1 revise", "developer#2", "reviewer#2 pass"],
    ];
    box.write(journal, stored);
    const shown = await box.json(["runs", "show", id]);
    expect(shown).toMatchObject({
      ...passed,
      usage: { inputTokens: 800 },
      work: { branch: `agent/fix-add-${id.slice(-6)}` },
    });
    expect(pathOf(shown)).toEqual(path);

    // The journal names git objects, so this is its repo to the byte, as it stood when the budget ran out.
    box.write("add.sh", "echo $(($1 - $2))\n");
    box.write("test/zero.sh", '[ "$(sh add.sh 2 0)" = 2 ]\n');
    box.write("check.sh", 'for test in test/*.sh; do sh "$test" || exit 1; done\n');
    box.write(CONFIG, "verify: sh check.sh\nprotect: [check.sh]\n");
    for (const who of ["AUTHOR", "COMMITTER"]) box.env[`GIT_${who}_DATE`] = "2026-01-05T09:00:00Z";
    box.git("update-ref", "-d", "HEAD");
    box.commit("Add numbers");
    box.git("push", "-qf");
    await box.spawn("sh", ["-c", `${FIX}; git add add.sh; git write-tree; git reset`], { reject: true });
    const [untilBudget] = /^.*"status":"budget".*?\n/s.exec(stored);
    box.write(journal, relocated(untilBudget, '"/repo"', JSON.stringify(box.root)));

    box.write("../home/sum.sh", FAILING_TEST["test/sum.sh"]);
    const calls = await box.model(
      team({ developer: [does("cp ~/sum.sh test")], reviewer: [choose("pass")] }),
    );
    const resumed = await box.json(["resume", "--max-turns", "9"]);
    expect([resumed, pathOf(resumed), calls.length]).toMatchObject([passed, path, 3]);
    expect(calls[0].prompt).toMatch(/새 프로그램 없이.*Use the shell/s);
  });
});
