import * as z from "zod";
import { splitReply } from "../engine/turns/reply.ts";
import type { Issue } from "../github/issues.ts";
import type { Vocabulary } from "../github/repository.ts";
import { redactor } from "../platform/secrets.ts";
import { check } from "../platform/shape.ts";
import { oneLine, shorten } from "../platform/text.ts";
import { newId, type Proposal } from "../queue/events.ts";
import { effectOf, factsOf, holds } from "../queue/issues/facts.ts";
import { resolveChange } from "../queue/issues/resolve.ts";
import { CONFIDENCES, ISSUE_ACTIONS } from "../queue/words.ts";

const LONGEST_RATIONALE = 280;

const reply = z.object({ proposals: z.array(z.unknown()) });
const offered = z.object({
  issue: z.coerce.number().optional(),
  action: z.enum(ISSUE_ACTIONS),
  value: z.union([z.string(), z.number()]),
  field: z
    .string()
    .nullish()
    .transform((name) => name ?? undefined),
  duplicate_of: z
    .preprocess((given) => Number(String(given).replace(/^#/, "")), z.int().positive())
    .optional()
    .catch(undefined),
  rationale: z.string().trim().min(1),
  // What cannot be understood must wait for a person.
  confidence: z.string().toLowerCase().pipe(z.enum(CONFIDENCES)).optional().catch(undefined),
  suggest: z.boolean().optional().catch(true),
});

export interface Sifted {
  proposals: Proposal[];
  /** Why each of the others was not kept. */
  dropped: string[];
}

/** The reply's list, unchecked. Undefined when there is none. */
export function offersIn(text: string): unknown[] | undefined {
  return reply.safeParse(splitReply(text).data).data?.proposals;
}

/** Keeps what is about this issue, exists in the repository and would change something, up to the cap. */
export function sift(offers: unknown[], issue: Issue, vocabulary: Vocabulary, cap: number): Sifted {
  const kept = new Map<string, Proposal>();
  const dropped: string[] = [];
  for (const offer of offers) {
    const proposal = proposalOf(offer, issue, vocabulary);
    if (typeof proposal === "string") dropped.push(proposal);
    else if (kept.has(effectOf(proposal).key))
      dropped.push(`"${proposal.value}" repeats or contradicts another.`);
    else if (kept.size === cap) dropped.push(`"${proposal.value}" is over the cap of ${cap} for one issue.`);
    else kept.set(effectOf(proposal).key, proposal);
  }
  return { proposals: [...kept.values()], dropped: dropped.map(brief) };
}

function proposalOf(offer: unknown, issue: Issue, vocabulary: Vocabulary): Proposal | string {
  const checked = check(offered, offer);
  if (checked.errors) return checked.errors.map(({ message }) => message).join(" ");
  const { issue: about = issue.number, rationale, confidence, suggest, duplicate_of } = checked.value;
  if (about !== issue.number) return `It is about #${about}, which was not asked about.`;

  const change = resolveChange(checked.value, vocabulary);
  if (typeof change === "string") return change;
  if (holds(change, factsOf(issue))) return `The issue already has "${change.value}".`;
  const duplicateOf =
    change.action === "close_issue" && change.value === "duplicate" ? duplicate_of : undefined;
  if (duplicateOf === issue.number) return "An issue cannot be a duplicate of itself.";
  return { id: newId(), ...change, duplicateOf, rationale: brief(rationale), confidence, suggest };
}

function brief(text: string): string {
  return shorten(oneLine(redactor(process.env)(text)), LONGEST_RATIONALE);
}
