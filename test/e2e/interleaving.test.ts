import { resolve } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PASS, project, SOLO } from "../support/project.ts";
import { bash } from "../support/script.ts";

const FILES = ["a.txt", "b.txt", "c.txt"];
const MOMENTS = ["before", "author", "judge", "killed"];
// Three lines apart, so that two edits conflict only on the same line.
const TEXT = "0\n.\n.\n1\n.\n.\n2\n.\n.\n3\n";

const place = { file: fc.constantFrom(...FILES), line: fc.integer({ min: 0, max: 3 }) };
const scene = fc.record({
  persons: fc.array(fc.record({ ...place, moment: fc.constantFrom(...MOMENTS) }), {
    minLength: 2,
    maxLength: 5,
  }),
  lines: fc.tuple(...FILES.map(() => place.line)),
  isDraft: fc.constantFrom(false, false, true),
  kill: fc.oneof(
    fc.record({ writing: fc.constant("journal"), at: fc.integer({ min: 2, max: 19 }) }),
    fc.record({ writing: fc.constant("files"), at: fc.integer({ min: 1, max: 3 }) }),
  ),
});

test("however the person's edits, a role's edits and a kill interleave, nothing of theirs is lost or published", async () => {
  const seen = new Set();
  const property = fc.asyncProperty(scene, async ({ persons, lines, isDraft, kill }) => {
    const box = await project({ files: Object.fromEntries(FILES.map((file) => [file, TEXT])), config: "" });
    const written = [];
    const person = (now) => {
      for (const [index, edit] of persons.entries()) {
        if (edit.moment !== now || written.includes(edit)) continue;
        box.edit(edit.file, (text) => text.replace(new RegExp(`^${edit.line}.*`, "m"), `$& MINE${index}`));
        written.push(edit);
      }
    };
    const expectKept = () => {
      for (const edit of written) expect(box.read(edit.file)).toContain(`MINE${persons.indexOf(edit)}`);
    };
    const teamsFiles = () => FILES.filter((file) => box.read(file).includes("TEAM"));
    const work = FILES.map(
      (file, index) => `grep -q TEAM ${file} || perl -pi -e 's/^${lines[index]}.*/$& TEAM/' ${file}`,
    );
    await box.model(({ agent, results }) => {
      person(agent.endsWith("reviewer") ? "judge" : "author");
      if (agent.endsWith("reviewer")) return PASS;
      return results.length > 0 ? "Done." : bash(work.join("; "));
    });

    person("before");
    const env = {
      NODE_OPTIONS: `--import ${resolve("test/support/kill-at-write.mjs")}`,
      KILL_AT_WRITE: String(kill.at),
      KILL_WRITING: kill.writing === "files" ? `^${box.root}/.\\.txt$` : "journal",
    };
    const { signal } = await box.cli([...SOLO, ...(isDraft ? ["--pr"] : [])], { env });
    if (signal) seen.add(teamsFiles().length % FILES.length > 0 ? "killed while applying" : "killed");
    person("killed");
    const [{ id }] = (await box.json(["runs"])).runs;
    expectKept();
    // A line that the person has built on after the kill stays as they have it.
    const builtOn = written.flatMap(({ file, moment }) => (moment === "killed" ? file : []));
    if (teamsFiles().length < FILES.length)
      expect(teamsFiles().filter((file) => !builtOn.includes(file))).toEqual([]);

    const run = await box.json(["resume", id]);
    seen.add(run.question?.kind ?? run.status);
    expectKept();
    if (run.status === "passed") expect(teamsFiles()).toEqual(isDraft ? [] : FILES);
    box.git("push", "-q", "--mirror");
    expect(box.git("--git-dir", box.remote, "log", "--all", "-p", "--", ...FILES)).not.toContain("MINE");
    if (run.applied && !signal && (await box.cli(["runs", "undo", id])).exitCode === 0) expectKept();
  });
  await fc.assert(property, {
    seed: 20,
    numRuns: Number(process.env.PROPERTY_RUNS ?? 9),
    // The rare scenes: a kill between two files of the apply, and both on one line.
    examples: [
      { line: 3, kill: { writing: "files", at: 2 } },
      { line: 0, kill: { writing: "journal", at: 99 } },
    ].map(({ line, kill }) => [
      { persons: [{ file: "c.txt", line, moment: "judge" }], lines: [0, 0, 0], isDraft: false, kill },
    ]),
    endOnFailure: true,
  });
  expect([...seen].sort()).toEqual(["conflict", "killed", "killed while applying", "passed"]);
}, 900_000);
