import { git } from "./git.ts";

export interface Setting {
  /** system, global, local, worktree or command. */
  scope: string;
  key: string;
  value: string;
}

/** Every setting in force in the repository, with its includes followed. A later one wins. */
export function settingsOf(root: string): Setting[] {
  const listed = git(root, ["config", "--list", "--show-scope", "-z"]);
  // A key with no value means true.
  return [...listed.matchAll(/([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g)].map(
    ([, scope = "", key = "", value = "true"]) => ({ scope, key, value }),
  );
}

/** The text of a config file. */
export function configText(settings: readonly Pick<Setting, "key" | "value">[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return settings
    .map(({ key, value }) => {
      const [, section, subsection, name] = /^([^.]*)\.(?:(.*)\.)?([^.]*)$/.exec(key) ?? [];
      return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
    })
    .join("");
}
