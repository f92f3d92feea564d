// Confines a command: with bubblewrap on Linux, and through sandbox-runtime on macOS.

import { spawnSync } from "node:child_process";
import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOOK_PROGRAM } from "../package.ts";
import { orUserError, UserError } from "./errors.ts";
import { inScratchFolder, makePrivateFolder } from "./files.ts";
import { realPath } from "./paths.ts";
import { findProgram } from "./shell.ts";
import { type Env, isMac, isWindows } from "./system.ts";
import { hash, oneLine } from "./text.ts";

/** All else can be read, and not written. Of two paths the deeper one decides, and of two equal ones the later list. */
export interface Policy {
  hide: string[];
  read: string[];
  write: string[];
  /** It sees no process but its own. */
  isAlone?: boolean;
  /** It has a loopback of its own, and no other network. */
  isOffline?: boolean;
}

/** How to start a confined command. `env` is what `words` are started with, and nothing inside has a say in it. */
export type Confinement = { words: string[]; env: Env };

const ENV = "/usr/bin/env";

/** `scratch` holds what is written to a hidden folder. The `withheld` variables are gone before the sandbox starts. */
export function confine(policy: Policy, scratch: string, env: Env, withheld: string[] = []): Confinement {
  const existing = (paths: string[]): string[] => paths.filter((path) => existsSync(path)).map(realPath);
  const { hide, read, write } = policy;
  const real = { ...policy, hide: existing(hide), read: existing(read), write: existing(write) };
  const words = (isMac() ? throughLibrary : bubblewrap)(real, makePrivateFolder(scratch), env);
  return { words: [ENV, ...withheld.flatMap((name) => ["-u", name]), ...words], env };
}

/** The whole command line. `env` takes effect only inside, where a PATH or an LD_PRELOAD can do no harm. */
export function confined({ words, env: outer }: Confinement, env: Env, command: string[]): string[] {
  const names = Object.keys({ ...outer, ...env }).filter((name) => env[name] !== outer[name]);
  const removed = names.flatMap((name) => (env[name] === undefined ? ["-u", name] : []));
  const set = names.flatMap((name) => (env[name] === undefined ? [] : `${name}=${env[name]}`));
  return [...words, ENV, ...removed, ...set, ...command];
}

function bubblewrap({ hide, read, write, isAlone, isOffline }: Policy, scratch: string, env: Env): string[] {
  const program = findProgram("bwrap", env);
  if (!program) throw unavailable("bubblewrap is not installed.");
  const empty = join(scratch, "empty");
  writeFileSync(empty, "");
  const cover = (path: string): string[] =>
    statSync(path).isDirectory()
      ? ["--bind", makePrivateFolder(join(scratch, hash(path).slice(0, 8)))]
      : ["--ro-bind", empty];
  const mounts = [
    ...hide.map((path) => ({ path, how: cover(path) })),
    ...read.map((path) => ({ path, how: ["--ro-bind-try", path] })),
    ...write.map((path) => ({ path, how: ["--bind-try", path] })),
  ].sort((a, b) => a.path.length - b.path.length);
  return [
    // From a user namespace of its own, not even root can read the environment of a process outside.
    ...[program, "--unshare-user", "--cap-drop", "ALL"],
    ...(isAlone ? ["--unshare-pid", "--unshare-ipc"] : []),
    ...(isOffline ? ["--unshare-net"] : []),
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...mounts.flatMap(({ path, how }) => [...how, path]),
    "--",
  ];
}

/** In a process of its own, since the library is large, and leaves files in its working folder. */
export function throughLibrary(policy: Policy, scratch: string, env: Env): string[] {
  const options = { cwd: scratch, env, input: JSON.stringify(policy), encoding: "utf8" } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, [HOOK_PROGRAM, "confine"], options);
  if (status !== 0) throw unavailable(oneLine(stderr));
  return JSON.parse(stdout);
}

/** Why no sandbox can start here. Undefined once a write inside one has worked, and a write outside has failed. */
export function probeSandbox(env: Env): UserError | undefined {
  if (isWindows()) return new UserError("no-sandbox", "There is no sandbox for Windows.", "Work in WSL 2.");
  const probe = (folder: string): undefined => {
    const [inside, outside] = [makePrivateFolder(join(folder, "inside")), join(folder, "outside")];
    const policy = { hide: [], read: [], write: [inside], isAlone: true, isOffline: true };
    const [file = "", ...args] = confine(policy, join(folder, "scratch"), env).words;
    const script = ["/bin/sh", "-c", 'echo > "$1/file"; echo > "$2"', "sh", inside, outside];
    const { stderr } = spawnSync(file, [...args, ...script], { cwd: "/", env, encoding: "utf8" });
    if (!existsSync(join(inside, "file"))) throw unavailable(oneLine(stderr) || "It did not start.");
    if (existsSync(outside)) throw unavailable("It did not stop a write.");
  };
  return orUserError(() => inScratchFolder(probe));
}

function unavailable(cause: string): UserError {
  const fix = isMac()
    ? "Start agent-patterns outside any other sandbox."
    : "Install bubblewrap. On Ubuntu 24.04, also run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. Start a container or a Codespace with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.";
  return new UserError("no-sandbox", `No sandbox can start here: ${cause}`, fix);
}
