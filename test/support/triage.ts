import { join } from "node:path";
import { newId, now } from "../../src/review/events.ts";
import { issueFacts } from "../../src/review/issues/facts.ts";
import { Queue } from "../../src/review/queue.ts";
import { REPO } from "./github.ts";
import { withBlock } from "./script.ts";

export const proposal = (action, value, confidence = "high", more = {}) => ({
  action,
  value,
  confidence,
  rationale: `It reads like ${value}.`,
  ...more,
});

export const label = (value, confidence, more) => proposal("add_label", value, confidence, more);

export const issueIn = (call) =>
  Number(/issue #(\d+)|이슈 #(\d+)/.exec(call.messages[1].content).slice(1).join(""));

/** A script from a function of the issue's number to its proposals. */
export const triager = (proposalsFor) => (call) =>
  withBlock("Filed.", { proposals: proposalsFor(issueIn(call)) });

export const queueOf = (box) => new Queue(join(box.root, ".git/agent-patterns"));

/** A reading of one of the stand-in's issues, for tests that need no model. */
export function reading(
  { number = 1, title = "Issue", body = "", labels = [], type } = {},
  proposals = [],
  more = {},
) {
  const seen = issueFacts({ title, body, state: "open", comments: 0, labels, type: type && { name: type } });
  const numbered = proposals.map((one) => ({ id: newId(), ...one }));
  return {
    type: "read",
    id: newId(),
    at: now(),
    repo: REPO,
    issue: number,
    title,
    seen,
    tokens: 100,
    proposals: numbered,
    ...more,
  };
}

/** Queues the proposals, and returns their ids. */
export function queueFor(box, issue, ...proposals) {
  const read = reading(issue, proposals);
  queueOf(box).log.append(read);
  return read.proposals.map(({ id }) => id);
}
