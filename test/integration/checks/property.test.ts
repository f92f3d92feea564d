import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BUILD, PASS, project } from "../../support/project.ts";
import { copyOf, journalOf } from "../../support/runs.ts";
import { bash } from "../../support/script.ts";

// The check notes the files of every success, so the test needs nothing of the product's to know what was checked.
const CHECK =
  'state=$(cat a.txt b.txt | tr -d "\\n"); case $state in *bad*) exit 1;; esac; echo "$state" >> "$HOME/succeeded"';

const moment = fc.record({
  edit: fc.option(fc.record({ path: fc.constantFrom("a.txt", "b.txt"), isBad: fc.boolean() }), { freq: 2 }),
  stop: fc.constantFrom("go on", "go on", "go on", "interrupt", "kill"),
});

test("under any interleaving of edits, kills and resumes, a pass is about a tree on which the checks succeeded", async () => {
  const seen = { passed: 0, voided: 0, stops: 0 };
  const property = fc.asyncProperty(
    fc.array(moment, { minLength: 5, maxLength: 7 }),
    fc.boolean(),
    async (moments, inWorktree) => {
      const box = await project({ files: { "a.txt": "a\n", "b.txt": "b\n", "check.sh": CHECK } });
      const script = [...moments];
      let [edits, running, pending] = [0, undefined, undefined];
      const edit = ({ path, isBad }) =>
        box.write(join(copyOf(box), path), `${isBad ? "bad" : "ok"}${edits++}\n`);
      await box.model(({ agent, results }) => {
        if (results.length > 0) return "Done.";
        const next = agent.endsWith("architect") ? undefined : script.shift();
        if (next && next.stop !== "go on") {
          pending = next;
          running.kill("SIGINT");
          return new Promise(() => {});
        }
        if (next?.edit) edit(next.edit);
        if (agent.endsWith("developer")) return bash(`echo ok${edits++} | tee a.txt > b.txt`);
        return PASS;
      });

      let run;
      for (
        let args = [...BUILD, ...(inWorktree ? ["--worktree"] : [])];
        !run || run.status === "interrupted";
        args = ["resume"]
      ) {
        running = box.cli([...args, "--json"]);
        run = JSON.parse((await running).stdout);
        if (run.status !== "interrupted") break;
        seen.stops++;
        // A kill leaves the journal without its stop.
        if (pending.stop === "kill") box.edit(journalOf(box), (text) => text.replace(/.*\n$/, ""));
        if (pending.edit) edit(pending.edit);
      }

      expect(["passed", "unresolved"]).toContain(run.status);
      if (run.status !== "passed") return;
      // A plain run writes nothing to the person's git folder, so their files are staged to find the tree.
      if (!inWorktree) box.git("add", "a.txt", "b.txt");
      expect(inWorktree ? box.git("rev-parse", `${run.work.commit}^{tree}`) : box.git("write-tree")).toBe(
        run.tree,
      );
      const reported = ["a.txt", "b.txt"].map((path) => box.git("show", `${run.tree}:${path}`)).join("");
      expect(box.read(join(box.home, "succeeded")).split("\n")).toContain(reported);
      const root = inWorktree ? copyOf(box) : box.root;
      expect(["a.txt", "b.txt"].map((path) => box.read(join(root, path)).trim()).join("")).toBe(reported);
      seen.passed++;
      if (run.turns.some(({ key }) => key.includes("again"))) seen.voided++;
    },
  );
  await fc.assert(property, { seed: 12, numRuns: 8, endOnFailure: true });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(2);
});
