import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { Repo } from "../../git/git.ts";
import { HOOK_FILE, HOOK_SCRIPT, LEAD_SCRIPT, POWERSHELL_SCRIPT } from "../../guard/hooks.ts";
import { compact, without } from "../../platform/collections.ts";
import { misuse, orUndefined, UserError } from "../../platform/errors.ts";
import { AGENTS_FOLDER, CONFIG_FILE, LOCK_FILE, MCP_FILE, OWN_PATTERNS } from "../../platform/paths.ts";
import { suggest } from "../../platform/spelling.ts";
import { normalize, savedLike } from "../../platform/text.ts";
import { agentPath, agentsIn, CLAUDE_FOLDER } from "../../teams/agents/agent-file.ts";
import { fingerprint, formatLock, type Lock, parseLock } from "../../teams/lock.ts";
import { parseMcpServers } from "../../teams/mcp.ts";
import { firstConfig, loadConfig, loadTeams, parseConfig, type Teams } from "../../teams/project.ts";
import { Changeset, type Notice, type Plan } from "./changeset.ts";
import { exportedFiles } from "./export-claude.ts";
import { reconcile, type Side } from "./merge.ts";
import { packPieces, SETUP_SCRIPT } from "./pack.ts";
import { blankFor, clearEmptied, HOOK, noteCreated, slotFor, splitId } from "./slots.ts";

type Sides = ReadonlyMap<string, Side>;

export interface SyncRequest {
  /** `init`'s flags, as an edit to the config's text. */
  editConfig?(text: string): string;
  /** The side to take in each named file. */
  sides?: Sides;
}

/** What it takes to bring the pack up to date. `init` is the first of these. */
export function planSync(root: string, request: SyncRequest = {}): Plan & { teams: Teams } {
  const { editConfig, sides = new Map() } = request;
  const changeset = new Changeset(root);
  const locked = changeset.read(LOCK_FILE);
  const old: Lock = locked === undefined ? { pieces: {}, created: [] } : parseLock(locked);
  const lock = structuredClone(old);

  const saved = changeset.read(CONFIG_FILE);
  const unedited = saved === undefined || fingerprint(normalize(saved)) === lock.config;
  const current = saved ?? firstConfig();
  const config = editConfig?.(current) ?? current;
  changeset.write(CONFIG_FILE, config);
  if (unedited) lock.config = fingerprint(normalize(config));

  const teams = loadTeams(root, config);
  const pieces = packPieces(root, teams, config);
  refuseUnknownPaths([...sides.keys()], [...pieces.keys()]);
  if (Object.keys(old.pieces).length === 0 && changeset.read(MCP_FILE) === undefined) {
    changeset.write(MCP_FILE, blankFor(MCP_FILE));
    noteCreated(lock, MCP_FILE, undefined, blankFor(MCP_FILE));
  }
  parseMcpServers(changeset.read(MCP_FILE) ?? "{}");

  const notices = placePieces(changeset, lock, pieces, sides);
  refuseClashes(root, notices, pieces);
  const inUse = [MCP_FILE, ...Object.keys(lock.pieces).map((id) => splitId(id).path)];
  clearEmptied(changeset, lock, inUse);

  const save = (contents: Lock): string => savedLike(locked ?? "", formatLock(contents));
  // The lock goes last: after a kill the old one still describes a state from which to finish.
  // A new version number, or the user's formatter, is no reason to write it.
  if (formatLock(lock) !== formatLock(old) || /"version": *1\b/.test(locked ?? ""))
    changeset.write(LOCK_FILE, save(lock));
  const pending = Object.keys(lock.pieces).filter((id) => splitId(id).part && !(id in old.pieces));
  const created = [...new Set([...old.created, ...lock.created])];
  const intent = { path: LOCK_FILE, after: save({ ...lock, pieces: old.pieces, created, pending }) };
  return { intent: pending.length > 0 ? intent : undefined, changes: changeset.changes(), notices, teams };
}

/** What it takes to undo `init`, keeping whatever the user wrote. */
export function planRemoval(root: string): Plan {
  const changeset = new Changeset(root);
  const locked = changeset.read(LOCK_FILE);
  if (locked === undefined) {
    const message = `There is no ${LOCK_FILE}, so the generated files cannot be told from yours.`;
    throw new UserError("no-pack", message, "If it was deleted, restore it from git.");
  }
  const lock = parseLock(locked);
  const notices = placePieces(changeset, lock, new Map());

  clearEmptied(changeset, lock, []);
  for (const path of lock.created.filter((id) => splitId(id).part === undefined))
    if (!notices.some((notice) => notice.path === path)) notices.push({ kind: "kept", path });

  const config = changeset.read(CONFIG_FILE);
  if (config !== undefined && fingerprint(normalize(config)) !== lock.config)
    notices.push({ kind: "kept", path: CONFIG_FILE });
  else changeset.write(CONFIG_FILE, undefined);
  changeset.write(LOCK_FILE, undefined);
  return { changes: changeset.changes(), notices };
}

/** Reconciles every piece, old and new, into the changeset and the lock. */
function placePieces(changeset: Changeset, lock: Lock, pieces: Map<string, string>, sides?: Sides): Notice[] {
  const { pending = [] } = lock;
  delete lock.pending;
  const dropped = without([SETUP_SCRIPT, HOOK_SCRIPT, POWERSHELL_SCRIPT, LEAD_SCRIPT], [...pieces.keys()]);
  const spared = dropped.flatMap((script) => spareScript(script, changeset, lock));
  const found = [...new Set([...pieces.keys(), ...Object.keys(lock.pieces)])].flatMap((id) => {
    const slot = slotFor(id);
    const { path } = slot;
    const file = changeset.read(path);
    const yours = file === undefined ? undefined : slot.read(file);
    const ours = pieces.get(id);
    const last =
      lock.pieces[id] ?? (pending.includes(id) && ours && yours === ours ? fingerprint(ours) : undefined);
    const { text, base, finding } = reconcile({ base: last, yours, ours }, slot, sides?.get(path));

    if (text !== yours) {
      const written = slot.write(file, text);
      changeset.write(path, written);
      if (id !== path) noteCreated(lock, path, file, written ?? "");
    }
    if (base === undefined) delete lock.pieces[id];
    else lock.pieces[id] = base;
    return finding ? [{ ...finding, path }] : [];
  });
  return [...found, ...spared];
}

/** An edited hook outlives the pack, and would fail without the script that it runs. */
function spareScript(script: string, changeset: Changeset, lock: Lock): Notice[] {
  const caller = Object.entries(lock.pieces).find(([id, base]) => {
    const { path, part } = splitId(id);
    const file = (part === HOOK || id === HOOK_FILE || id.startsWith(AGENTS_FOLDER)) && changeset.read(path);
    const hook = file ? slotFor(id).read(file) : undefined;
    return hook?.includes(script) && fingerprint(hook) !== base;
  });
  if (!caller || changeset.read(script) === undefined) return [];
  delete lock.pieces[script];
  return [{ kind: "needed", path: script, by: splitId(caller[0]).path }];
}

function refuseClashes(root: string, notices: Notice[], pieces: Map<string, string>): void {
  const clashes = notices
    .filter(({ kind }) => kind === "clash")
    .map(({ path }) => `${path} is yours, and a generated file has the same name.`);
  for (const { file, name } of agentsIn(join(root, AGENTS_FOLDER), AGENTS_FOLDER, (path) => pieces.has(path)))
    if (pieces.has(agentPath(name)))
      clashes.push(`${file} is yours, and names its agent "${name}", as a generated agent does.`);
  if (clashes.length === 0) return;
  const hint =
    "Delete yours, rename it (the file, and the `name` in it), or leave the pattern out with `init --patterns a,b`.";
  throw new UserError("name-clash", `${clashes.join("\n")}\nNothing was written.`, hint);
}

function refuseUnknownPaths(paths: string[], ids: string[]): void {
  const known = ids.map((id) => slotFor(id).path);
  const stray = paths.find((path) => !known.includes(path));
  if (stray === undefined) return;
  const meant = known.find((path) => path.endsWith(`/${stray}`));
  const hint = meant ? `Did you mean "${meant}"?` : suggest(stray, known);
  throw misuse(`${stray} is not a generated file.`, hint);
}

/** What belongs to agent-patterns but is the user's work or history, and so outlives `remove`. */
export function leftovers(repo: Repo): { path: string; holds: string }[] {
  const { root, stateDir } = repo;
  // A broken config is no reason to refuse a removal.
  const { records } = orUndefined(() => loadConfig(repo)) ?? parseConfig("").value;
  const exported = { path: CLAUDE_FOLDER, holds: "the export to Claude Code, which Copilot will load too" };
  return compact([
    exportedFiles(root).length > 0 && exported,
    { path: OWN_PATTERNS, holds: "your own patterns" },
    { path: records, holds: "the records of past runs" },
    { path: relative(root, stateDir), holds: "journals and the review queue" },
  ]).filter(({ path }) => existsSync(resolve(root, path)));
}
