import fc from "fast-check";
import { expect, test } from "vitest";
import { mayApply } from "../../../src/review/issues/policy.ts";
import { Queue } from "../../../src/review/queue.ts";
import { sift } from "../../../src/review/triage/role.ts";
import { triageSchema } from "../../../src/teams/config.ts";
import { scratchFolder } from "../../support/sandbox.ts";
import { label, proposal, reading } from "../../support/triage.ts";

const issue = { number: 1, title: "", body: "", state: "open", comments: 0, labels: ["docs"] };
const vocabulary = {
  labels: [{ name: "bug" }, { name: "docs" }],
  types: [{ name: "Bug" }, { name: "Task" }],
  fields: [
    { id: 1, name: "Priority", data_type: "single_select", options: [{ name: "High" }] },
    { id: 2, name: "Points", data_type: "number" },
    { id: 3, name: "Due", data_type: "date" },
  ],
  assignees: ["writer"],
};
const field = (name, value) => proposal("add_field", value, "high", { field: name });
const kept = (...offers) => sift(offers, issue, vocabulary, 5).proposals;

test.each([
  [field("priority", "high"), { value: "High", field: { id: 1 } }],
  [field("Points", "3"), { value: 3 }],
  [field("Due", "2030-02-28"), { value: "2030-02-28" }],
  [label("bug", 0.99), { confidence: undefined }],
  [label("bug", "high", { suggest: "maybe" }), { suggest: true }],
  [label("bug", "high", { rationale: `\u001B[2J${"a".repeat(400)}` }), { rationale: `${"a".repeat(279)}…` }],
])("%j is put in order", (offer, expected) => {
  expect(kept(offer)).toMatchObject([expected]);
});

test.each([
  field("Priority", "Urgent"),
  field("Points", "many"),
  field("Due", "2030-02-30"),
  field("Nothing", "x"),
  label("docs"),
  label("bug", "high", { rationale: " " }),
  proposal("add_assignee", "stranger"),
  proposal("close_issue", "spite"),
  proposal("open_draft_pr", "main"),
])("%j is dropped", (offer) => {
  expect(sift([offer], issue, vocabulary, 5)).toEqual({ proposals: [], dropped: [expect.any(String)] });
});

test("of two types, the first counts", () => {
  expect(kept(proposal("set_type", "Bug"), proposal("set_type", "Task"))).toMatchObject([{ value: "Bug" }]);
});

test("whatever JSON is offered, each entry is kept or explained", () => {
  const junk = fc.jsonValue();
  const offer = fc.oneof(
    junk,
    fc.record({ action: fc.constant("add_label"), value: junk, rationale: junk, issue: junk }),
  );
  fc.assert(
    fc.property(fc.array(offer), (offers) => {
      const { proposals, dropped } = sift(offers, issue, vocabulary, 5);
      expect(proposals.length + dropped.length).toBe(offers.length);
    }),
    { seed: 1 },
  );
});

test("the loosest policy still holds assigning, closing, no confidence, a suggestion and a team's label", () => {
  const { apply } = triageSchema.parse({ apply: { add_label: "low", set_type: "low", add_field: "low" } });
  const queue = new Queue(scratchFolder());
  const read = reading({}, [
    label("sure", "low"),
    { ...label("unsure"), confidence: undefined },
    label("suggested", "high", { suggest: true }),
    label("agent:code_generation"),
    proposal("add_assignee", "writer"),
    proposal("close_issue", "completed"),
  ]);
  queue.log.append(read);
  expect(queue.itemsOf(read).filter((item) => mayApply(apply, item, queue))).toMatchObject([
    { value: "sure" },
  ]);
});
