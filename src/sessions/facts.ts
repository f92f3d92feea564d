// What hooks tell a judge, and a lead that is about to stop.

import { join } from "node:path";
import { failuresOf } from "../checks/failures.ts";
import { evidenceView } from "../checks/view.ts";
import { diffView } from "../engine/prompts/diff-view.ts";
import { asLabel, asText } from "../engine/prompts/material.ts";
import { oldFailures } from "../engine/prompts/prompt.ts";
import { vetoText } from "../engine/turns/vetoes.ts";
import type { RunUi } from "../engine/ui.ts";
import { filePatches } from "../git/patches.ts";
import { treeOf } from "../git/trees.ts";
import { messageOf, misuse } from "../platform/errors.ts";
import { failingPart } from "../platform/excerpt.ts";
import { writeText } from "../platform/files.ts";
import { fill } from "../platform/templates.ts";
import { oneLine, plain, someOf } from "../platform/text.ts";
import { findRange } from "../runs/range.ts";
import { findingsOf, findingsOfWork, vetoesOf, type Weighed } from "./evidence.ts";
import { type Session, treeOfSession } from "./session.ts";

type Ui = Pick<RunUi, "signal" | "onActivity">;

const MOST = { failures: 10, output: 3000 };

/** The diff and the evidence, for the prompt of a role that judges the team's work or reviews the person's. */
export async function factsFor(
  session: Session,
  shown: "work" | "review",
  prompt: string,
  ui: Ui,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const { start, store, journal, isTrusted } = session;
  const change = shown === "work" ? workOf(session) : await changeToReview(session, prompt);
  const say = (view: object): string => journal.redact(fill(`${start.language}/facts.md`, view).trim());
  if (change.base === change.tree) return say({ unchanged: true });

  const untrusted = start.verify.length > 0 && (!isTrusted || change.isForeign);
  const gathering =
    shown === "work"
      ? findingsOfWork(session, ui, env)
      : untrusted
        ? undefined
        : findingsOf(session, change.base, change.tree, ui, env);
  // The diff is worth having without the evidence.
  const found = await gathering?.catch((error: unknown) => ({ error: asText(oneLine(messageOf(error))) }));
  const findings = found && "evidence" in found ? found : undefined;
  const files = filePatches(store, change.base, findings?.evidence.tree ?? change.tree);
  const { text, isWhole } = diffView(files);
  const whole = join(journal.folder, "change.patch");
  if (!isWhole) writeText(whole, files.map(({ patch }) => patch).join(""));
  return say({
    diff: { text: asText(text), whole: !isWhole && whole },
    none: untrusted ? { untrusted } : !findings && found,
    ...(findings && {
      ...complaintsOf(session, findings),
      evidence: evidenceView({ ...findings.evidence, tree: undefined }, (words) => asText(oneLine(words))),
      wasRed: asText(someOf(oldFailures({ journal }, findings.evidence), 20)),
    }),
  });
}

/** Why the lead may not stop yet, if there is a reason. A test that was failing before is none. */
export async function reasonToGoOn(
  session: Session,
  rounds: { round: number; rounds: number },
  ui: Ui,
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  const findings = await findingsOfWork(session, ui, env);
  if (!findings) return undefined;
  const blockers = findings.evidence.blockers.filter(({ code }) => code !== "old-failures");
  const view = complaintsOf(session, { ...findings, evidence: { ...findings.evidence, blockers } });
  return view.vetoes
    ? session.journal.redact(fill(`${session.start.language}/sent-back.md`, { ...view, ...rounds }).trim())
    : undefined;
}

function complaintsOf(session: Session, { evidence, key }: Weighed): { vetoes: string; failures: object[] } {
  const failures = failuresOf(session.journal.state.checks.byKey.get(key) ?? [], evidence);
  return {
    vetoes: asText(vetoText(vetoesOf(session, evidence))),
    failures: failures.slice(0, MOST.failures).map(({ name, output }) => ({
      name: asLabel(name),
      output: asText(failingPart(plain(output), MOST.output)),
    })),
  };
}

interface Ends {
  base: string;
  tree: string;
  /** It holds somebody else's code, which nobody has agreed to run. */
  isForeign?: boolean;
}

function workOf(session: Session): Ends {
  const base = session.start.workspace?.baseline;
  if (!base) throw misuse("This session began with a team that does not edit.", "");
  return { base, tree: treeOfSession(session) };
}

/** The person's uncommitted work, unless the lead names a base or a pull request. */
async function changeToReview(session: Session, prompt: string): Promise<Ends> {
  const { store } = session;
  // Only the first line is the lead's order. The rest may quote code.
  const onPr = /^\W*Pull request:\W*(\d+)/.exec(prompt)?.[1];
  const base = /^\W*Base:[ `*]*([^\s`*]*[^\s`*.,])/.exec(prompt)?.[1] ?? "HEAD";
  const range = await findRange(store.repo, onPr ? { onPr } : { base });
  const tree = range.isWorkTree ? treeOfSession(session) : treeOf(store, range.tip);
  return { base: treeOf(store, range.base), tree, isForeign: range.foreign !== undefined };
}
