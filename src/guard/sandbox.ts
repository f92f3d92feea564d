// What a confined command may read and write. There are two levels, by whose code it is.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import * as z from "zod";
import { packagePath } from "../package.ts";
import { compact, memoize, unique, without } from "../platform/collections.ts";
import { type Confinement, confine, type Policy, probeSandbox } from "../platform/confine.ts";
import { orUndefined } from "../platform/errors.ts";
import { isFolder, makePrivateFolder, namesIn, readText, removeTree, stateHome } from "../platform/files.ts";
import { isInside } from "../platform/paths.ts";
import { mapping } from "../platform/schema.ts";
import { secretVariables } from "../platform/secrets.ts";
import { findProgram } from "../platform/shell.ts";
import { type Env, isMac } from "../platform/system.ts";
import type { Guard } from "./guard.ts";
import { Home } from "./home.ts";

const texts = z.array(z.string().trim().min(1)).optional();

/** The config's `sandbox`. */
export const openingsSchema = mapping({
  read: texts.describe("Hidden paths that commands may read."),
  write: texts.describe("Paths that commands may write to."),
  env: texts.describe("Secret variables that commands get."),
});

export type Openings = z.infer<typeof openingsSchema>;

/** Whose code runs, and for which repository. */
export interface Occupant {
  repo: { root: string; commonDir: string };
  sandbox?: Openings;
  isForeign?: boolean;
  /** Set if the request holds an outsider's text. */
  needsPerson?: string;
}

type Launch = Pick<Guard, "folder" | "env">;

/** A folder to work in. */
export interface Room {
  /** Each has a /tmp of its own. That of gh has its login. */
  name: "roles" | "checks" | "gh";
  /** A repository of our making. Without one, only temporary files can be written. */
  root?: string;
  read?: string[];
  write?: string[];
  /** Somebody else's code then has no network. */
  isCheck?: boolean;
}

/** Whether commands will be confined. `wanted` is from `--sandbox` or `--no-sandbox`. */
export function isSandboxed(wanted: boolean | undefined, env: Env): boolean {
  if (wanted === false) return false;
  const fault = probeOnce(env);
  if (wanted && fault) throw fault;
  return !fault;
}

const probeOnce = memoize(probeSandbox, { getCacheKey: (env) => findProgram("bwrap", env) });

export function openSandbox(guard: Launch, occupant: Occupant, wanted?: boolean): Sandbox | undefined {
  return isSandboxed(wanted, guard.env) ? new Sandbox(guard, occupant) : undefined;
}

const OTHERS_WORK = ["/home", "/Users", "/workspaces", "/mnt", "/media", "/srv", "/run", "/var/tmp"];
const OF_THE_SYSTEM = ["/etc/resolv.conf", "/run/current-system"];
const DATABASE_SOCKET = /^(\.s\.PGSQL\.\d+|mysql\.sock|redis\.sock|mongodb-\d+\.sock)$/;
const GH_VARIABLE = /^((GH|GITHUB)_(ENTERPRISE_)?TOKEN)$/;
const GIT_CREDENTIAL = /^\s*extraheader\s*=.*$|(?<=https?:\/\/)[^/\s]*@/gim;

/** It holds the socket through which a role, and no check, reaches us. */
export const RELAY_FOLDER = "relay";

export class Sandbox {
  readonly home: Home;
  /** The variables that no confined command gets. */
  readonly withheld: string[];
  readonly #known = new Map<string, Confinement>();

  /** The `guard` has the person's own environment, with no path that leads into a copy. */
  constructor(
    private guard: Launch,
    readonly occupant: Occupant,
  ) {
    const { repo, isForeign, sandbox } = occupant;
    this.home = new Home(guard.env, repo.root);
    this.withheld = secretVariables(guard.env).filter((name) => isForeign || !sandbox?.env?.includes(name));
  }

  confine(room: Room): Confinement {
    if (room.root) pinGitSettings(room.root);
    const { folder, env } = this.guard;
    const withheld = this.withheld.filter((name) => !(room.name === "gh" && GH_VARIABLE.test(name)));
    const key = JSON.stringify(room);
    const known = this.#known.get(key) ?? confine(this.policy(room), join(folder, room.name), env, withheld);
    this.#known.set(key, known);
    return known;
  }

  policy({ name, root, read = [], write = [], isCheck }: Room): Policy {
    const [{ guard, home }, { repo, sandbox = {}, isForeign, needsPerson }] = [this, this.occupant];
    const level = isForeign ? this.#forOthers() : this.#forOwn();
    const hasCredential = (file: string): unknown => orUndefined(() => readText(file)?.match(GIT_CREDENTIAL));
    const gitSettings = [...home.gitSettings, join(repo.commonDir, "config")];
    const logins = [...home.logins, ...gitSettings.filter(hasCredential)];
    // The keyring is reached through the session's bus.
    const servesGh = (path: string): boolean => path === home.ghLogin || /^\/run\/|Keychains$/.test(path);
    const git = root ? ["config", "commondir"].map((file) => join(root, ".git", file)) : [];
    const hide = compact([
      ...level.hide,
      ...logins.filter((path) => name !== "gh" || !servesGh(path)),
      ...(isForeign || needsPerson ? home.registrySettings : []),
      root && name !== "checks" && makePrivateFolder(join(root, ".git/hooks")),
      name === "checks" && makePrivateFolder(join(guard.folder, RELAY_FOLDER)),
      !isMac() && "/tmp",
    ]);
    // As places of their own, the root and git's folder cannot be swapped for others.
    const own = root ? [root, join(root, ".git")] : [];
    return {
      hide,
      read: [...level.read, packagePath(), guard.folder, ...read, ...git, ...home.resolve(sandbox.read)],
      write: compact([...level.write, guard.env.TMPDIR, ...own, ...write, ...home.resolve(sandbox.write)]),
      isAlone: isForeign,
      isOffline: isForeign && isCheck,
    };
  }

  #forOwn(): Policy {
    const [{ env }, { repo }] = [this.guard, this.occupant];
    const caches = Object.entries(this.home.caches).flatMap(([program, paths]) => {
      // The folder above a cache is read-only, so its program could not make it.
      if (findProgram(program, env) || paths.some(existsSync))
        for (const path of paths) orUndefined(() => mkdirSync(path, { recursive: true }));
      return paths;
    });
    // Commands get a /tmp of their own, in which what they are pointed to must still be found.
    const inVariables = Object.values(env).flatMap((value = "") => value.split(delimiter));
    const named = [repo.root, repo.commonDir, ...inVariables].filter(isFolder);
    const inTemp = named.flatMap((path) => /^\/tmp\/[^/]+/.exec(path)?.[0] ?? []);
    const sockets = namesIn("/tmp").flatMap((name) => (DATABASE_SOCKET.test(name) ? `/tmp/${name}` : []));
    const kept = unique(inTemp).filter((path) => !this.home.logins.includes(path));
    // Gradle would hand the build to a daemon of the person's, which runs outside.
    const hide = caches.filter((path) => basename(path) === "daemon");
    return { hide, read: [...kept, ...sockets], write: without(caches, hide) };
  }

  #forOthers(): Policy {
    const { root, commonDir } = this.occupant.repo;
    // Other projects lie beside this one, unless that is a folder of the system's.
    const beside = /^\/(usr(\/local)?|var|opt)?$/.test(dirname(root)) ? root : dirname(root);
    const theirs = [beside, root, commonDir, this.home.path, stateHome(), ...OTHERS_WORK];
    const revealsWork = (path: string): boolean => isInside(root, path) || isInside(path, root);
    const read = [...this.home.toolchains.filter((path) => !revealsWork(path)), ...OF_THE_SYSTEM];
    const isHidden = (path: string): boolean => theirs.concat("/tmp").some((each) => isInside(each, path));
    return { hide: theirs, read: read.filter(isHidden), write: [] };
  }
}

/** We run git there from outside, so its settings must stay ours. A `commondir` could name a folder with others. */
function pinGitSettings(root: string): void {
  const [config, common] = [join(root, ".git/config"), join(root, ".git/commondir")];
  const text = readText(config) ?? "";
  if (text.match(GIT_CREDENTIAL)) writeFileSync(config, text.replace(GIT_CREDENTIAL, ""));
  if (readText(common) === ".") return;
  removeTree(common);
  writeFileSync(common, ".");
}
