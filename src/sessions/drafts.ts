import { evidenceView } from "../checks/view.ts";
import { vetoText } from "../engine/turns/vetoes.ts";
import type { RunUi } from "../engine/ui.ts";
import { baseCommitOf } from "../git/branches.ts";
import { askGit } from "../git/git.ts";
import { treeOf } from "../git/trees.ts";
import type { Stop } from "../journal/events.ts";
import { startedAt } from "../journal/folders.ts";
import { inline } from "../platform/markdown.ts";
import { redactDeep } from "../platform/secrets.ts";
import { fill } from "../platform/templates.ts";
import { fittedBody, withoutClosing } from "../queue/drafts/body.ts";
import { FROM_SESSION } from "../queue/drafts/holds.ts";
import { staleness } from "../queue/drafts/publish.ts";
import { type Draft, now } from "../queue/events.ts";
import { isDraft } from "../queue/item.ts";
import { openQueue } from "../queue/queue.ts";
import { findingsOf, vetoesOf } from "./evidence.ts";
import type { Session } from "./session.ts";

const MARK = "<!-- agent-patterns verdict -->";

/** Gives each draft that a role has queued the session's verdict, and the evidence for that very commit. */
export async function describeDrafts(
  session: Session,
  { status, reason }: Pick<Stop, "status" | "reason">,
  ui: Pick<RunUi, "signal" | "onActivity"> | undefined,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const { journal, start, store } = session;
  const { root } = store.repo;
  const queue = openQueue(store.repo);
  // Under a plain `copilot`, gh does not know its session.
  const isOurs = ({ launch, imported, at }: Draft): boolean =>
    launch ? launch === start.id : !imported && Date.parse(at) >= startedAt(start.id);
  for (const { id, state, draft } of [...queue.items.values()].filter(isDraft)) {
    if (state !== "pending" || !isOurs(draft) || staleness(root, draft)) continue;
    const tree = treeOf(store, draft.commit);
    const target = baseCommitOf(root, draft.branch, draft.base);
    const base = treeOf(store, target && askGit(root, ["merge-base", target, draft.commit]));
    const evidence =
      [...journal.state.checks.evidence.values()].findLast((each) => each.tree === tree) ??
      (ui && (await findingsOf(session, base, tree, ui, env).catch(() => undefined))?.evidence);
    const vetoes = evidence ? vetoText(vetoesOf(session, evidence)) : "";
    const passed = status === "passed" && evidence !== undefined && vetoes === "";
    const facts = redactDeep(journal.redact, { reason: reason ?? vetoes, evidence });
    const verdict = fill(`${start.language}/session-draft.md`, {
      passed,
      reason: inline(facts.reason),
      evidence: facts.evidence ? { ...evidenceView(facts.evidence), tree: false } : false,
    });
    const body = [withoutClosing(draft).split(MARK)[0]?.trim(), MARK, verdict.trim()]
      .filter(Boolean)
      .join("\n\n");
    queue.log.append({
      type: "amended",
      id,
      at: now(),
      body: fittedBody(body, draft.closes, draft.staysOpen),
      concerns: facts.evidence?.concerns ?? [],
      passed: passed ? draft.commit : undefined,
      needsPerson: passed ? FROM_SESSION : `${FROM_SESSION} ${facts.reason}`.trim(),
    });
  }
}
