import { expect, test } from "vitest";
import { loadOwn, patternText, refusal } from "../../support/patterns.ts";

const refused = (text) => refusal(() => loadOwn({ p: text }));
const at = (line, words) => [expect.stringMatching(new RegExp(`^p/pattern.yaml:${line}: .*${words}`))];

test.each([
  ["a: {}\nbb: {}", 8, 'Unknown role "bb". Did you mean "b"'],
  ["a:\n  ask: [a, a]", 8, "listed twice. List each role once"],
  ["a:\n  nxt: b", 8, 'Unknown key "nxt". Did you mean "next"'],
  ["a:\n  next: don", 8, 'Unknown step "don". Did you mean "done"'],
  ["a:\n  next:\n    yes: done\n    no: bb\nb: {}", 10, 'Unknown step "bb". Did you mean "b"'],
  ["a:\n  max: 2\n  else: unresolvd", 9, 'Did you mean "unresolved"'],
  ["a: { next: done }\nb: {}", 8, '"b" is unreachable. Lead to it'],
  ["a: {}\nb: { next: { ok: done, again: a } }", 7, 'a → b → a is unbounded. Give one of its steps a "max"'],
  ["a: { max: 2, else: b }\nb: { next: a }", 7, "is unbounded"],
  ["a: { next: a }", 7, "a → a is unbounded"],
  [
    "a: { returns: tasks }\nw: { each: a, steps: { b: { next: { ok: done, no: a } } } }",
    7,
    "a → w → a is unbounded",
  ],
  ["a:\u00A0{}\nb: {}", 7, "no-break space"],
  ["a: { max: 0 }", 7, ">=1"],
  ["a: { max: 1001 }", 7, "<=1000"],
  ["a: { max: three }", 7, "wrong type. Write a number"],
  ["a:\n  else: done", 8, 'Add "max"'],
  ["done: { ask: a }", 7, "is an end, not a step. Give the step another name"],
  ["a: { use: handoff, run: make }", 7, 'both "use" and "run". Make two steps'],
  ["a: { run: make, verify: true }", 7, '"verify" belongs to a step with "ask"'],
  ["a: { idempotent: true }", 7, 'belongs to a step with "run"'],
  ["a: { next: {} }", 7, "has no choices. Add one"],
  ["a: { run: make, next: { ok: done } }", 7, 'are "pass" and "fail"'],
  ["a: { ask: [a, b], returns: tasks }", 7, "Only one role can return data"],
  ["a: { returns: task }", 7, 'Did you mean "tasks"'],
  ["a: { returns: tasks }\nw: { each: a }", 8, 'nothing to run. Add nested "steps"'],
  ["a: {}\nw: { each: a, steps: { b: {} } }", 8, 'Put a step with "returns: tasks" before it'],
  [
    "b: { next: { x: a, y: w } }\na: { returns: tasks }\nw: { each: a, steps: { b: {} } }",
    9,
    "always returns",
  ],
  ["a: { returns: tasks }\nw: { each: a, steps: { b: {} }, next: { x: done } }", 8, "makes no choice"],
  ["a:\n  use: handof", 8, 'Unknown pattern "handof". Did you mean "handoff"'],
  ["a:\n  use: p", 8, "cycle: p → p. Remove one"],
  ["a: { returns: pattern }", 7, "no pattern to route to. Install"],
  ["a: {}\na: {}", 8, "unique"],
  ["a b: {}", 7, "not a valid key. Start with a letter"],
])("the steps %j are refused at line %i", (steps, line, words) => {
  expect(refused(patternText(steps))).toEqual(at(line, words));
});

test.each([
  ["name: p", "name: q", 1, "Write name: p"],
  ["description: A team.\n", "", 1, '"description" is missing. Add it'],
  ["A team.", "Use when: tests fail", 2, "quote text that holds a colon"],
  ["b: { tools: [read] }", "b: { tools: [raed] }", 5, 'Unknown tool "raed". Did you mean "read"'],
  ["b: { tools: [read] }", "b: {}", 5, "is missing. Add it, as a list"],
  ["b: { tools: [read] }", "b: { tools: [Edit], rubric: { x: 8 } }", 5, "a judge cannot edit"],
  ["b: { tools: [read] }", "b: { tools: [], rubric: { x: 11 } }", 5, "<=10"],
  ["a: { tools: [read] }", "a: { tools: [read], rubric: { x: 8 } }", 7, "decides nothing"],
  ["steps:\n  a: {}", "steps: {}", 6, "There are no steps"],
  ["steps:", "answer: aa\nsteps:", 6, 'Unknown role "aa"'],
  ["steps:", "finally: scibe\nsteps:", 6, 'Did you mean "scribe"'],
])("%j changed to %j is refused at line %i", (from, to, line, words) => {
  expect(refused(patternText("a: {}").replace(from, to))).toEqual(at(line, words));
});

test("a BOM, CRLF and comments leave a mistake on its own line", () => {
  expect(refused(`\uFEFF# Mine\n${patternText("aa: {}")}`.replaceAll("\n", "\r\n"))).toEqual(
    at(8, "Unknown role"),
  );
});

test("a cycle of use names every pattern in it", () => {
  const patterns = Object.fromEntries(
    ["pq", "qr", "rp"].map(([name, next]) => [name, patternText(`a: { use: ${next} }`, name)]),
  );
  expect(refusal(() => loadOwn(patterns))).toEqual(at(7, "q → r → p → q"));
});

const times = (count, line) => Array.from({ length: count }, (_, index) => line(index));
const SIZES = {
  steps: [200, (count) => ({ p: patternText(times(count, (n) => `s${n}: { ask: a }`).join("\n")) })],
  roles: [
    50,
    (count) => ({
      p: patternText("a: {}").replace(
        "roles:\n",
        `roles:\n${times(count - 2, (n) => `  r${n}: { tools: [] }\n`).join("")}`,
      ),
    }),
  ],
  "levels of steps": [
    8,
    (count) => ({
      p: patternText(
        `a: { returns: tasks }\n${"w: { each: a, steps: { ".repeat(count - 1)}b: {}${" } }".repeat(count - 1)}`,
      ),
    }),
  ],
  "levels of use": [
    8,
    (count) =>
      Object.fromEntries(
        times(count + 1, (n) => [
          `p${n}`,
          patternText(n < count ? `a: { use: p${n + 1} }` : "a: {}", `p${n}`),
        ]),
      ),
  ],
};

test.each(Object.entries(SIZES))("the limit on %s is exact", (_, [most, patternsOf]) => {
  expect(refusal(() => loadOwn(patternsOf(most)))).toEqual([]);
  expect(refusal(() => loadOwn(patternsOf(most + 1)))).toEqual([
    expect.stringContaining(`limit of ${most} `),
  ]);
});

test.each([
  ["a huge file", `${patternText("a: {}")}#${"x".repeat(100_000)}`, "100,000 characters"],
  ["an alias inside itself", "steps: &s { a: { steps: *s } }", "without aliases"],
  [
    "aliases that multiply",
    `a0: &a0 [x]\n${times(20, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join("")}`,
    "without aliases",
  ],
])("%s is refused", (_, text, words) => {
  expect(refused(text)).toEqual(at(1, words));
});
