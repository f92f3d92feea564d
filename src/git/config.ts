import { decodeName, encodeName } from "../platform/file-names.ts";
import { git } from "./git.ts";

export interface Setting {
  /** system, global, local, worktree or command. */
  scope: string;
  key: string;
  value: string;
}

/** Every setting in force in the repository, with its includes followed. A later one wins. */
export function settingsOf(root: string): Setting[] {
  const listed = git(root, ["config", "--list", "--show-scope", "-z"], { encoding: "latin1" });
  // A key with no value means true.
  return [...listed.matchAll(/([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g)].map(
    ([, scope = "", key = "", value = "true"]) => ({ scope, key: decodeName(key), value: decodeName(value) }),
  );
}

/** The bytes of a config file. Git takes any encoding there, such as a name in Latin-1. */
export function configText(settings: readonly Pick<Setting, "key" | "value">[]): Buffer {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return encodeName(
    settings
      .map(({ key, value }) => {
        const [, section, subsection, name] = /^([^.]*)\.(?:(.*)\.)?([^.]*)$/.exec(key) ?? [];
        return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
      })
      .join(""),
  );
}
