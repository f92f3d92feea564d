import { allSucceed, type CheckResult, type Evidence, evidenceSchema } from "../../checks/results.ts";
import { setLast, sum } from "../../platform/collections.ts";
import type * as events from "./events.ts";
import { requestedDraftSchema } from "./events.ts";

/** The key of the checks that run before any role can change a file. */
export const BASELINE = "baseline";
/** The key of the checks on the person's files with the work merged in, and the subject of a stop for their sake. */
export const MERGED_CHECK = "finally/merged";

export interface TurnState extends Omit<events.EventOf<"asked">, "type"> {
  /** The files when it was first asked. `tree` is those when it was last asked. */
  firstTree?: string;
  usage: events.Usage;
  conversation?: string;
  /** What the role set going in this turn, by tool call. No output means that it is in doubt. */
  actions: Map<string, { action: string; output?: string }>;
  answer?: events.EventOf<"answered">;
  /** The role's question for a person, and the person's reply. */
  blocked?: string;
  told?: string;
  /** The person's objection to the plan that it gave. */
  correction?: string;
}

/** A command under `once` or a `run:` step. No result means that it is running, or in doubt. */
export interface Effect extends Omit<events.EventOf<"intended">, "type" | "at"> {
  result?: events.CommandResult;
  /** The result is a person's word that it happened. */
  confirmed?: boolean;
}

/** A run as its journal tells it. */
export class RunState {
  start?: events.RunStart & { at: number };
  settings?: events.Settings;
  readonly turns = new Map<string, TurnState>();
  readonly checks = new ChecksState();
  readonly files = new FilesState();
  readonly effects = new Map<string, Effect>();
  /** Entries whose answers no longer stand, and why. */
  readonly voided = new Map<string, "files" | "person">();
  readonly approved = new Set<string>();
  attempts?: events.EventOf<"attempted">;
  /** All that the person has said since the request. */
  readonly messages: events.Message[] = [];
  /** What the person should know when the run stops. */
  readonly notices = new Set<string>();
  readonly secrets = new Set<string>();
  usage = sumUsage([]);
  /** Time spent running. The time between a stop and a resume does not count. */
  elapsedMs = 0;
  lastAt = 0;
  /** Set for good once it has been run in the background: it then works only in one of that many slots. */
  jobs?: number;
  /** Until it has a slot. `stoppedAt` is the tree of its last stop. */
  queued?: { stoppedAt?: string };
  hasBeenDriven = false;
  sandboxed?: boolean;
  /** The roles' commands that named the person's own folder. */
  strayCommands = "";
  isDiscarded = false;
  isRejected = false;
  /** The wait for the provider, until a role is heard from again. */
  delay?: events.EventOf<"delayed">;
  /** Absent while the run is being driven, and after a kill. */
  stop?: events.Stop;

  /** The attempts whose turns are not in this journal. */
  get otherAttempts(): events.AttemptResult[] {
    return this.attempts?.results.filter(({ taken }) => !taken) ?? [];
  }

  /** What the run has cost, every attempt included. */
  get totalUsage(): events.Usage {
    return sumUsage([this, ...this.otherAttempts].map(({ usage }) => usage));
  }

  /** The time spent running, if the run is still being driven at `at`. */
  elapsedAt(at: number): number {
    return this.elapsedMs + (this.queued || this.stop ? 0 : Math.max(0, at - this.lastAt));
  }

  lastTurn(test: (turn: TurnState) => unknown = () => true): TurnState | undefined {
    return [...this.turns.values()].findLast(test);
  }

  apply(event: events.JournalEvent): void {
    // `say` writes from another process, and is no sign that the run is alive.
    if (event.type !== "said" && !event.past) {
      if (this.settings && !["driven", "queued", "discarded"].includes(event.type))
        this.elapsedMs = this.elapsedAt(event.at);
      this.lastAt = event.at;
    }
    if (event.type !== "said") this.delay = event.type === "delayed" ? event : undefined;
    addAll(this.secrets, event.secrets);
    this.checks.apply(event);
    this.files.apply(event);
    this.#applyToRun(event);
    this.#applyToTurn(event, "key" in event ? this.turns.get(event.key ?? "") : undefined);
  }

  #applyToRun(event: events.JournalEvent): void {
    const { type } = event;
    if (type === "started") this.start = event;
    if (type === "queued")
      Object.assign(this, { queued: this.queued ?? { stoppedAt: this.stop?.tree }, jobs: event.jobs });
    if (type === "driven")
      Object.assign(this, { queued: undefined, hasBeenDriven: true, sandboxed: event.sandboxed });
    if (type === "queued" || type === "driven") [this.settings, this.stop] = [event, undefined];
    if (type === "stopped") [this.stop, this.queued] = [event, undefined];
    if (type === "discarded") this.isDiscarded = true;
    if (type === "rejected") this.isRejected = true;
    if (type === "noted") this.notices.add(event.text);
    if (type === "voided") this.voided.set(event.key, event.because);
    if (type === "approved") this.approved.add(event.key);
    if (type === "attempted") this.attempts = event;
    const workspace = type === "moved" ? event.workspace : type === "attempted" && event.adopted;
    if (this.start && workspace) this.start = { ...this.start, workspace };

    if (type === "intended") this.effects.set(event.name, { ...event });
    const effect = "name" in event && this.effects.get(event.name);
    if (effect && type === "completed") effect.result = event;
    if (effect && type === "settled") Object.assign(effect, { result: SUCCESS, confirmed: true });
    if (type === "settled" && !event.happened) this.effects.delete(event.name);
  }

  #applyToTurn(event: events.JournalEvent, turn?: TurnState): void {
    const { type } = event;
    if (type === "asked") {
      const first = turn ?? { ...event, firstTree: event.tree, usage: sumUsage([]), actions: new Map() };
      this.turns.set(event.key, Object.assign(first, { tree: event.tree, heard: event.heard }));
    }
    if (type === "said" && turn?.heard === this.messages.length) turn.heard += 1;
    // What the person says is for every later role. Only the name of a team, for an unsure router, is not.
    if (type === "said") this.messages.push({ text: event.text, about: event.about });
    if (type === "corrected") this.messages.push({ text: event.text });
    if (type === "told" && !turn?.answer) this.messages.push({ text: event.text, about: turn?.blocked });
    if (!turn) return;
    if (type === "told") turn.told = event.text;
    if (type === "corrected") turn.correction = event.text;
    if (type === "opened") turn.conversation = event.conversation;
    if (type === "tool-started") turn.actions.set(event.id, { action: event.action });
    if (type === "tool-started" && !event.paths && event.action.includes(this.start?.origin ?? ""))
      this.strayCommands += `${event.action}\n`;
    if (type === "tool-finished") Object.assign(turn.actions.get(event.id) ?? {}, { output: event.output });
    if (type === "blocked") Object.assign(turn, { blocked: event.question, told: undefined });
    if (type === "answered") Object.assign(turn, { answer: event, actions: new Map() });
    if (type === "spent") for (const each of [turn, this]) each.usage = sumUsage([each.usage, event.usage]);
  }
}

const SUCCESS = { exitCode: 0, stdout: "", stderr: "" };

/** What the checks have shown. */
class ChecksState {
  /** By the entry that they served. */
  readonly byKey = new Map<string, CheckResult[]>();
  /** Every run on each tree, oldest first. */
  readonly byTree = new Map<string, CheckResult[][]>();
  /** The commands that have set the copy up. */
  readonly setUp = new Set<string>();
  readonly evidence = new Map<string, Evidence>();
  /** The latest evidence, until the run is resumed. */
  current?: Evidence;
  /** What the pre-commit hook has said, until evidence has carried it to the author. */
  refusal?: string;
  readonly refusedTrees = new Set<string>();

  evidenceFor(tree: string | undefined): Evidence | undefined {
    return [...this.evidence.values()].findLast((each) => each.tree === tree);
  }

  apply(event: events.JournalEvent): void {
    if (event.type === "verified") {
      const { key, tree, checks, probe, reused } = event;
      if (!probe) this.byKey.set(key, checks);
      if (tree && !reused) this.byTree.set(tree, [...(this.byTree.get(tree) ?? []), checks]);
    } else if (event.type === "weighed") {
      this.current = evidenceSchema.parse(event);
      setLast(this.evidence, event.key, this.current);
      this.refusal = undefined;
    } else if (event.type === "refused") {
      this.refusal = event.text;
      this.refusedTrees.add(event.tree);
    } else if (event.type === "moved") {
      this.setUp.clear();
      this.byKey.delete(BASELINE);
    } else if (event.type === "driven") {
      // The person may have fixed what made them fail.
      for (const [tree, runs] of this.byTree) if (!runs.some(allSucceed)) this.byTree.delete(tree);
      this.current = undefined;
    } else if (event.type === "stopped" && ["passed", "unresolved"].includes(event.status)) {
      // A finished copy drops its packages.
      this.setUp.clear();
    } else if (event.type === "set-up") addAll(this.setUp, event.commands);
  }
}

// A shell's redirection names its file as surely as an edit tool does.
const REDIRECTED = /(?<=>\s*["']?(?:\.\/)?)(?!\.\/)[\w./-]+/g;
const USES_HISTORY = /\bgit\b.*\b(revert|checkout|restore|reset|rebase|apply|read-tree|show)\b/;

/** What has become of the run's files. */
class FilesState {
  /** The copy's files as last seen. */
  tree?: string;
  /** What changed in the copy while no role was at work. */
  readonly outside = new Set<string>();
  /** What a merge has left for the author to resolve. */
  readonly conflicts = new Set<string>();
  /** What roles wrote with an edit tool, and so on purpose. */
  readonly written = new Set<string>();
  readonly #redirected = new Set<string>();
  /** The new files that the set-up and the baseline's checks write. */
  readonly byproducts = new Set<string>();
  /** The tree whose changes the person's files already hold. */
  delivered?: string;
  /** The files that the team changed, while it works in the person's own. */
  inPlace?: Set<string>;
  /** A role has run a git command that brings back older files. */
  usedHistory = false;
  /** Each time that work went into the person's files, since the last undo. */
  applied: events.EventOf<"applied">[] = [];
  /** The backups of every apply and undo that has been finished. */
  readonly backups = new Set<string>();
  /** A role's rebase or switch has been taken back. */
  wasMovedBack?: boolean;
  committed?: events.Committed;
  requestedDraft?: events.RequestedDraft;
  undone?: events.EventOf<"undone">;

  /** A file that the checks or the set-up write is no work, unless a role has written it on purpose, as a golden file is. */
  isByproduct(path: string): boolean {
    return this.byproducts.has(path) && !this.written.has(path) && !this.#redirected.has(path);
  }

  apply(event: events.JournalEvent): void {
    const { type } = event;
    if ("backup" in event && event.backup) this.backups.add(event.backup);
    if ("wrote" in event) addAll(this.byproducts, event.wrote);
    if (type === "started" || type === "moved")
      [this.tree, this.inPlace] = [event.workspace?.baseline, undefined];
    if (type === "moved") this.delivered = event.delivered;
    if (type === "attempted") this.tree ??= event.adopted?.baseline;
    if (type === "edited" || type === "stopped") this.tree = event.tree ?? this.tree;
    if (type === "driven") this.undone = undefined;
    if (type === "undone") [this.undone, this.applied, this.delivered] = [event, [], undefined];
    if (type === "committed") this.committed = event;
    if (type === "draft-requested") this.requestedDraft = requestedDraftSchema.parse(event);
    if (type === "tool-started") {
      addAll(this.written, event.paths);
      addAll(this.#redirected, event.action.match(REDIRECTED));
      this.usedHistory ||= USES_HISTORY.test(event.action);
    } else if (type === "edited") {
      this.wasMovedBack ||= event.movedBack;
      addAll(this.conflicts, event.conflicts);
      addAll(this.outside, event.outside);
    } else if (type === "applied") {
      // One that was made in place covers all the work so far.
      this.applied = [...(event.inPlace ? [] : this.applied), event];
      if (event.inPlace) this.inPlace = new Set(event.inPlace.paths);
      [this.delivered, this.undone] = [event.tree, undefined];
    }
  }
}

export function totalTokens({ inputTokens, outputTokens }: events.Usage): number {
  return inputTokens + outputTokens;
}

export function sumUsage(all: readonly events.Usage[]): events.Usage & { cachedTokens: number } {
  const total = (key: keyof events.Usage): number => sum(all.map((usage) => usage[key] ?? 0));
  const tokens = { inputTokens: total("inputTokens"), outputTokens: total("outputTokens") };
  const credits = total("credits");
  return { ...tokens, cachedTokens: total("cachedTokens"), ...(credits && { credits }) };
}

function addAll(set: Set<string>, items?: readonly string[] | null): void {
  for (const item of items ?? []) set.add(item);
}
