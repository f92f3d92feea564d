import { createPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { diffParts, diffView } from "../../../src/engine/prompts/diff.ts";

const fileOf = (patch) => ({ path: "a.js", added: 0, removed: 0, generated: false, patch });

test("every added line is in one part, under a header that gives its line in the new file", () => {
  const edits = fc.array(fc.constantFrom("keep", "keep", "keep", "add", "drop"), { size: "large" });
  fc.assert(
    fc.property(edits, (kinds) => {
      const [before, after] = ["add", "drop"].map((absent) =>
        kinds.flatMap((kind, index) => (kind === absent ? [] : `${kind} ${index}\n`)),
      );
      const patch = createPatch("a.js", before.join(""), after.join(""), "", "", { context: 1 });
      const added = diffParts([fileOf(patch)], 200).flatMap((part) => {
        let number = 0;
        return part
          .slice(part.indexOf("\n@@") + 1)
          .split("\n")
          .flatMap((line) => {
            if (line.startsWith("@@")) number = Number(/\+(\d+)/.exec(line)[1]);
            if (!/^[ +](keep|add)/.test(line)) return [];
            expect(after[number++ - 1]).toBe(`${line.slice(1)}\n`);
            return line.startsWith("+") ? `${line.slice(1)}\n` : [];
          });
      });
      expect(added).toEqual(after.filter((line) => line.startsWith("add")));
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("a line that is longer than a part is carried on in the next", () => {
  const parts = diffParts([fileOf(`--- a\n+++ b\n@@ -0,0 +1 @@\n+${"x".repeat(1000)}\n`)], 200);
  expect(parts.join("").match(/x/g)).toHaveLength(1000);
  for (const part of parts) expect(part.length).toBeLessThan(300);
});

test.each(["js", "txt"])(
  "beside 500 tiny .%s files, a judge sees the real patch, and what is cut is named",
  (ending) => {
    const file = (path, from, text) => ({
      path,
      added: 1,
      removed: 0,
      generated: false,
      patch: `diff --git a/${path} b/${path}\nindex 0000000..1234567\n--- ${from}\n+++ b/${path}\n@@ -0,0 +1 @@\n${text}\n`,
    });
    const tiny = Array.from({ length: 500 }, (_, index) =>
      file(`a/file-${index}.${ending}`, "/dev/null", "+1"),
    );
    const real = file("z/real.js", "a/z/real.js", "+the real change\n".repeat(200));
    const { text, isWhole } = diffView([...tiny, real]);
    expect([text.includes(real.patch.trimEnd()), isWhole]).toEqual([true, false]);
    for (const { path, patch } of tiny)
      expect(text.includes(patch.trimEnd()) || text.includes(`${path} +1 -0 (not shown)`)).toBe(true);
  },
);
