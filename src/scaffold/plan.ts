import { join } from "node:path";
import { agentPath, agentsIn } from "../agents/agent-file.ts";
import { loadTeams, type Teams } from "../config/project.ts";
import { LEAD_SCRIPT } from "../guard/agent-hooks.ts";
import { HOOK_FILE, HOOK_SCRIPT } from "../guard/script.ts";
import { parseMcpServers } from "../mcp/config.ts";
import { UserError } from "../platform/errors.ts";
import { AGENTS_FOLDER, CONFIG_FILE, LOCK_FILE, MCP_FILE } from "../platform/places.ts";
import { template } from "../platform/templates.ts";
import { normalize, savedLike, suggest } from "../platform/text.ts";
import { Changeset, type FileChange } from "./changeset.ts";
import { clearEmptied, noteCreated } from "./containers.ts";
import { HOOK } from "./devcontainer.ts";
import { formatLock, type Lock, parseLock } from "./lock.ts";
import { piecesOf, SETUP_SCRIPT } from "./pack.ts";
import { type MergeNotice, reconcile, type Side } from "./reconcile.ts";
import { blankFor, slotFor, splitId } from "./slots.ts";

/** `needed`: we no longer generate it, but something of the user's still runs it. */
export type Notice = (MergeNotice | { kind: "needed"; by: string }) & { path: string };

/** Every change as data, in the order in which to make them. */
export interface Plan {
  /** A first write of the lock. It says what we are about to add, which could not be told after a kill. */
  intent?: FileChange;
  changes: FileChange[];
  notices: Notice[];
}

export interface SyncRequest {
  /** `init`'s flags, as an edit to the config's text. */
  editConfig?(text: string): string;
  /** The side to take in each named file. */
  sides?: ReadonlyMap<string, Side>;
}

/** What it takes to bring the pack up to date. `init` is the first of these. */
export function planSync(
  root: string,
  { editConfig, sides = new Map() }: SyncRequest = {},
): Plan & { teams: Teams } {
  const changeset = new Changeset(root);
  const locked = changeset.read(LOCK_FILE);
  const old: Lock = locked === undefined ? { pieces: {}, created: [] } : parseLock(locked);
  const lock = structuredClone(old);

  const saved = changeset.read(CONFIG_FILE);
  const unedited = saved === undefined || normalize(saved) === lock.config;
  const current = saved ?? template("config.yaml");
  const config = editConfig?.(current) ?? current;
  changeset.write(CONFIG_FILE, config);
  if (unedited) lock.config = normalize(config);

  const teams = loadTeams(root, config);
  const pieces = piecesOf(root, teams);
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
  if (formatLock(lock) !== formatLock(old)) changeset.write(LOCK_FILE, save(lock));
  const pending = Object.keys(lock.pieces).filter((id) => splitId(id).part && !(id in old.pieces));
  const created = [...new Set([...old.created, ...lock.created])];
  const intent =
    pending.length > 0
      ? { path: LOCK_FILE, after: save({ ...lock, pieces: old.pieces, created, pending }) }
      : undefined;
  return { intent, changes: changeset.changes(), notices, teams };
}

/** What it takes to undo `init`, keeping whatever the user wrote. */
export function planRemoval(root: string): Plan {
  const changeset = new Changeset(root);
  const locked = changeset.read(LOCK_FILE);
  if (locked === undefined) {
    const message = `There is no ${LOCK_FILE}, so the generated files cannot be told from yours.`;
    throw new UserError({ code: "no-pack", message, hint: "If it was deleted, restore it from git." });
  }
  const lock = parseLock(locked);
  const notices = placePieces(changeset, lock, new Map(), new Map());

  clearEmptied(changeset, lock, []);
  for (const path of lock.created.filter((id) => splitId(id).part === undefined)) {
    if (!notices.some((notice) => notice.path === path)) notices.push({ kind: "kept", path });
  }
  const config = changeset.read(CONFIG_FILE);
  if (config !== undefined && normalize(config) !== lock.config)
    notices.push({ kind: "kept", path: CONFIG_FILE });
  else changeset.write(CONFIG_FILE, undefined);
  changeset.write(LOCK_FILE, undefined);
  return { changes: changeset.changes(), notices };
}

/** Reconciles every piece, old and new, into the changeset and the lock. */
function placePieces(
  changeset: Changeset,
  lock: Lock,
  pieces: Map<string, string>,
  sides: ReadonlyMap<string, Side>,
): Notice[] {
  const { pending = [] } = lock;
  delete lock.pending;
  const spared = [SETUP_SCRIPT, HOOK_SCRIPT, LEAD_SCRIPT].flatMap((script) =>
    pieces.has(script) ? [] : spareScript(script, changeset, lock),
  );
  const found = [...new Set([...pieces.keys(), ...Object.keys(lock.pieces)])].flatMap((id) => {
    const slot = slotFor(id);
    const { path } = slot;
    const file = changeset.read(path);
    const yours = file === undefined ? undefined : slot.read(file);
    const ours = pieces.get(id);
    const last = lock.pieces[id] ?? (pending.includes(id) && yours === ours ? ours : undefined);
    const { text, base, finding } = reconcile({ base: last, yours, ours }, slot, sides.get(path));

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
    const file =
      part === HOOK || id === HOOK_FILE || id.startsWith(AGENTS_FOLDER) ? changeset.read(path) : undefined;
    const hook = file && slotFor(id).read(file);
    return hook !== base && hook?.includes(script);
  });
  if (!caller || changeset.read(script) === undefined) return [];
  delete lock.pieces[script];
  return [{ kind: "needed", path: script, by: splitId(caller[0]).path }];
}

function refuseClashes(root: string, notices: Notice[], pieces: Map<string, string>): void {
  const others = agentsIn(join(root, AGENTS_FOLDER), AGENTS_FOLDER, (file) => pieces.has(file));
  const clashes = [
    ...notices
      .filter(({ kind }) => kind === "clash")
      .map(({ path }) => `${path} is yours, and a generated file has the same name.`),
    ...others
      .filter(({ name }) => pieces.has(agentPath(name)))
      .map(({ file, name }) => `${file} is yours, and names its agent "${name}", as a generated agent does.`),
  ];
  if (clashes.length === 0) return;
  throw new UserError({
    code: "name-clash",
    message: `${clashes.join("\n")}\nNothing was written.`,
    hint: "Delete yours, rename it (the file, and the `name` in it), or leave the pattern out with `init --patterns a,b`.",
  });
}

function refuseUnknownPaths(paths: string[], ids: string[]): void {
  const known = ids.map((id) => slotFor(id).path);
  const stray = paths.find((path) => !known.includes(path));
  if (stray === undefined) return;
  const meant = known.find((path) => path.endsWith(`/${stray}`));
  throw new UserError({
    code: "usage",
    message: `${stray} is not a generated file.`,
    hint: meant ? `Did you mean "${meant}"?` : suggest(stray, known),
  });
}
