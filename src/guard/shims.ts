import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { git } from "../git/git.ts";
import { programPath } from "../package.ts";
import { commandLine, quote } from "../platform/shell.ts";
import { fill, template } from "../platform/templates.ts";
import { SCHEME } from "./git-config.ts";

export interface Shims {
  /** Goes first on PATH. */
  bin: string;
  /** For GIT_EXEC_PATH. Absent on Windows, where making links takes a privilege. */
  execPath?: string;
}

const HELPER = `git-remote-${SCHEME}`;
const SENDING_PROGRAMS = ["git-send-pack", "git-http-push", "git-receive-pack"];

/** Writes the guard's programs into `folder`. Each has its paths baked in, and so survives a scrubbed environment. */
export function writeShims(folder: string, scratch: string, path?: string): Shims {
  const bin = join(folder, "bin");
  const execPath = process.platform === "win32" ? undefined : join(folder, "exec");
  const refuse = join(folder, "refuse");
  const view = {
    scheme: SCHEME,
    git: shellPath(which.sync("git", { path })),
    refuse: shellPath(refuse),
    scratch: shellPath(scratch),
    execPath: execPath && shellPath(execPath),
    advice: quote(template("guard/advice.txt")),
  };

  mkdirSync(bin);
  writeScript(refuse, fill("guard/refuse.sh", view));
  writeScript(join(bin, "git"), fill("guard/git.sh", view));
  writeScript(join(bin, HELPER), fill("guard/remote-helper.sh", view));
  writeProgram(join(bin, "agent-patterns"), [programPath("bin")]);
  writeProgram(join(bin, "gh"), [programPath("gh"), which.sync("gh", { path, nothrow: true }) ?? ""]);
  if (!execPath) return { bin };

  // Git puts its exec path first on PATH for hooks, aliases and `rebase --exec`.
  const real = git(folder, ["--exec-path"]);
  const links = new Map(readdirSync(real).map((name) => [name, join(real, name)]));
  for (const name of ["git", "gh", HELPER]) links.set(name, join(bin, name));
  for (const name of SENDING_PROGRAMS) links.set(name, refuse);
  mkdirSync(execPath);
  for (const [name, target] of links) symlinkSync(target, join(execPath, name));
  return { bin, execPath };
}

function writeProgram(path: string, args: string[]): void {
  const words = [process.execPath, ...args];
  writeScript(path, fill("guard/program.sh", { command: commandLine(words) }));
  if (process.platform !== "win32") return;
  writeScript(
    `${path}.cmd`,
    fill("guard/program.cmd", { command: words.map((word) => `"${word}"`).join(" ") }),
  );
}

function writeScript(path: string, text: string): void {
  writeFileSync(path, text, { mode: 0o700 });
}

function shellPath(path: string): string {
  return quote(process.platform === "win32" ? path.replaceAll("\\", "/") : path);
}
