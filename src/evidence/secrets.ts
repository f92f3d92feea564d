import { askGit, runGit } from "../git/git.ts";
import { ignoredIn, isIgnoreFile } from "../git/ignore-rules.ts";
import { addedText } from "../git/patches.ts";
import type { Secret } from "../workspace/secrets.ts";
import type { Store } from "../workspace/store.ts";
import type { Change, Checks } from "./assess.ts";
import { concernsAbout } from "./concerns.ts";
import type { Concern } from "./results.ts";

// A stand-in such as `postgres` or `changeme`, a switch, or the path of a key file. Honest work repeats those.
const HARMLESS = /^([A-Za-z][a-z]{0,8}|\d{1,7}|(~|\.{0,2})(\/[\w.-]+)+\/?)$/;

/** The secrets that the change would publish. No message holds a value. */
export function findSecrets(
  store: Store,
  { base, candidate, checks }: Omit<Change, "checks"> & { checks: Pick<Checks, "secrets" | "language"> },
): Concern[] {
  const secrets = checks.secrets.filter(({ value }) => !HARMLESS.test(value));
  if (secrets.length === 0 || base === candidate) return [];
  // Git holds only a pointer to a file in LFS, whose content is published all the same.
  const added = [...addedText(store, base, candidate)].map(([path, text]): [string, string] => [
    path,
    /^oid sha256:/m.test(text)
      ? (askGit(store, ["cat-file", "--filters", `${candidate}:${path}`]) ?? text)
      : text,
  ]);
  // Through its input, since any user can read a command line.
  const isInBase = ({ value }: Secret): boolean =>
    !value.includes("\n") && runGit(store, ["grep", "--quiet", "-F", "-f", "-", base], { input: value }).ok;
  const leaks = secrets.flatMap((secret) => {
    const paths = added.flatMap(([path, text]) => (text.includes(secret.value) ? path : []));
    const name = secret.file ? `${secret.file}: ${secret.name}` : secret.name;
    return paths.length === 0 || isInBase(secret) ? [] : paths.map((path) => `${path} (${name})`);
  });

  // The person's next `git add` would take the file.
  const files = added.some(([path]) => isIgnoreFile(path)) ? secrets.flatMap(({ file }) => file ?? []) : [];
  const [wasIgnored, isIgnored] = [ignoredIn(store, base), ignoredIn(store, candidate)];
  const exposed = [...new Set(files)].filter((file) => wasIgnored(file) && !isIgnored(file));
  return [
    ...concernsAbout(checks.language, "secretValue", [...new Set(leaks)]),
    ...concernsAbout(checks.language, "secretUnignored", exposed),
  ];
}
