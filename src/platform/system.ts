// Only this folder asks which system it is on. It asks at each call, so that a test can imitate another.
import { join } from "node:path";

export function isWindows(): boolean {
  return process.platform === "win32";
}

/** The name of Copilot's shell tool. */
export function agentShell(): "bash" | "powershell" {
  return isWindows() ? "powershell" : "bash";
}

/** Whether a script with `#!` can stand in for a program, and a link can be made without a privilege. */
export function runsScripts(): boolean {
  return !isWindows();
}

/** Names the kind of Node.js, for a file that suits only one kind. */
export function nodeBuild(): string {
  return `${process.version}-${process.platform}-${process.arch}`;
}

/** Where an administrator puts Copilot's policy. */
export function managedSettingsFile(programFiles = "C:\\Program Files"): string {
  const name = "managed-settings.json";
  if (isWindows()) return join(programFiles, "GitHubCopilot", name);
  const isMac = process.platform === "darwin";
  return join(isMac ? "/Library/Application Support/GitHubCopilot" : "/etc/github-copilot", name);
}

/** On Windows `python3` only opens the Store. */
export function pythonCommand(): string {
  return isWindows() ? "python" : "python3";
}

/** The Python of a virtual environment, from its folder. */
export function venvPython(): string {
  return isWindows() ? "Scripts/python" : "bin/python";
}
