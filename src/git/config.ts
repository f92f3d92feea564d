import { memoize, unique } from "../platform/collections.ts";
import { UserError } from "../platform/errors.ts";
import { decodeName, encodeName } from "../platform/file-versions.ts";
import { git } from "./git.ts";

export interface Setting {
  /** system, global, local, worktree or command. */
  scope: string;
  key: string;
  value: string;
}

/** Every setting in force in the repository, with its includes followed. A later one wins. It is read once. */
export const readGitConfig = memoize((root: string): Setting[] => {
  const listed = git(root, ["config", "--list", "--show-scope", "-z"], { encoding: "latin1" });
  // A key with no value means true.
  return [...listed.matchAll(/([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g)].map(
    ([, scope = "", key = "", value = "true"]) => ({ scope, key: decodeName(key), value: decodeName(value) }),
  );
});

/** For when git's config may have changed: at the start of a command, and after we have written to it. */
export function forgetSettings(): void {
  readGitConfig.cache.clear();
}

/** The key's section and name are in lower case. */
export function setting(root: string, key: string): string | undefined {
  return readGitConfig(root).findLast((each) => each.key === key)?.value;
}

export function listRemotes(root: string): string[] {
  const names = readGitConfig(root).flatMap(({ key }) => /^remote\.(.+)\.[^.]+$/.exec(key)?.[1] ?? []);
  return unique(names).sort();
}

/** The remote that `git push` would choose for the branch. */
export function pushRemote(root: string, branch: string): string {
  const remotes = listRemotes(root);
  const configured = [`branch.${branch}.pushremote`, "remote.pushdefault"].map((key) => setting(root, key));
  // Not the branch's upstream first: a branch begun from upstream/main still belongs in the fork.
  const candidates = [...configured, "origin", setting(root, `branch.${branch}.remote`), ...remotes];
  const remote = candidates.find((name) => name && remotes.includes(name));
  if (remote) return remote;
  const hint = "Add one with `git remote add origin <url>`.";
  throw new UserError("no-remote", "This repository has no remote to publish to.", hint);
}

/** The bytes of a config file. Git takes any encoding there, such as a name in Latin-1. */
export function configText(settings: readonly Pick<Setting, "key" | "value">[]): Buffer {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = settings.map(({ key, value }) => {
    const [, section, subsection, name] = /^([^.]*)\.(?:(.*)\.)?([^.]*)$/.exec(key) ?? [];
    return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
  });
  return encodeName(lines.join(""));
}
