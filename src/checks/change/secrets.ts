import { runGit, tryGit } from "../../git/git.ts";
import { changedHunks } from "../../git/patches.ts";
import { ignoredIn, isIgnoreFile, pathMatcher } from "../../git/trees.ts";
import type { Secret } from "../../workspace/secrets.ts";
import type { Store } from "../../workspace/store.ts";

// A stand-in such as `postgres` or `changeme`, a switch, or the path of a key file. Honest work repeats those.
const HARMLESS = /^([A-Za-z][a-z]{0,8}|\d{1,7}|(~|\.{0,2})(\/[\w.-]+)+\/?)$/;
// `ghp_xxxxxxxx…` or `xoxb-your-token-goes-here`.
const PLACEHOLDER = /(\w)\1{7}|\b(your|here|example|placeholder)\b/i;
// What secretlint's preset lacks: short keys such as Ed25519's, a key that is split over strings, Stripe and GitLab.
const MORE_SHAPES =
  /(?<=-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\W|\\[rn]){1,40})[A-Za-z0-9+/]{60,}|\b[rs]k_live_\w{20,}|\bglpat-[\w-]{20,}/g;
const RULE_OPTIONS = { enableIDScanRule: true };
// Docs and tests are full of URLs with made-up passwords. And a comment in the change must not switch the scan off.
const UNUSED_RULES = /-(basicauth|database-connection-string|filter-comments)$/;

export interface Leaks {
  leaks: { path: string; secret: Secret }[];
  /** The person's files with secrets that git would no longer ignore, so that their next `git add` takes them. */
  exposed: string[];
}

/** Finds the `known` secrets in a change, and others by their shape. Files that `allowed` names may hold the latter. */
export async function findLeaks(
  store: Store,
  [base, candidate]: [string, string],
  known: readonly Secret[],
  allowed: readonly string[] = [],
): Promise<Leaks> {
  // Git holds only a pointer to a file in LFS, whose content is published all the same.
  const added = [...changedHunks(store, base, candidate)].map(([path, hunks]) => {
    const text = `${hunks.flatMap(({ added }) => added).join("\n")}\n`.replaceAll("\0", "");
    const content =
      /^oid sha256:/m.test(text) && tryGit(store, ["cat-file", "--filters", `${candidate}:${path}`]);
    return { path, text: content || text };
  });
  const isAllowed = pathMatcher(allowed);
  const own = known.filter(({ value }) => !HARMLESS.test(value));
  const scanned = added.flatMap(({ path, text }) => (isAllowed(path) ? [] : text));
  const shaped = await secretsByShape(scanned.join("\n"));
  const isKnown = ({ value }: Secret): boolean => own.some((secret) => value.includes(secret.value));
  // Through its input, since any user can read a command line.
  const isInBase = ({ value }: Secret): boolean => {
    const lines = value.split(/\r?\n/).filter((line) => line.trim() !== "");
    return lines.every((input) => runGit(store, ["grep", "--quiet", "-F", "-f", "-", base], { input }).ok);
  };
  const leaks = [...own, ...shaped.filter((secret) => !isKnown(secret))].flatMap((secret) => {
    const holders = added.filter(
      ({ path, text }) => text.includes(secret.value) && !(secret.isByShape && isAllowed(path)),
    );
    return holders.length === 0 || isInBase(secret) ? [] : holders.map(({ path }) => ({ path, secret }));
  });
  const files = added.some(({ path }) => isIgnoreFile(path)) ? own.flatMap(({ file }) => file ?? []) : [];
  const [wasIgnored, isIgnored] = [ignoredIn(store, base), ignoredIn(store, candidate)];
  return { leaks, exposed: [...new Set(files)].filter((file) => wasIgnored(file) && !isIgnored(file)) };
}

/** All files go in as one text: secretlint's own profiler grows with the square of its calls. */
async function secretsByShape(content: string): Promise<Secret[]> {
  if (!/[\w+/=-]{20}/.test(content)) return [];
  const { lintSource } = await import("@secretlint/core");
  const { rules } = await import("@secretlint/secretlint-rule-preset-recommend");
  const used = rules.filter(({ meta }) => !UNUSED_RULES.test(meta.id));
  const config = { rules: used.map((rule) => ({ id: rule.meta.id, rule, options: RULE_OPTIONS })) };
  const source = { content, filePath: "change", contentType: "text" } as const;
  const { messages } = await lintSource({ source, options: { noPhysicFilePath: true, config } });
  // An account's number is no secret.
  const found = messages.flatMap(({ messageId, range }) =>
    messageId === "AWSAccountID" ? [] : { name: messageId, value: content.slice(...range) },
  );
  for (const value of content.match(MORE_SHAPES) ?? [])
    if (!found.some((each) => each.value.includes(value)))
      found.push({ name: /^\w\w_live|^glpat/.exec(value)?.[0] ?? "PrivateKey", value });
  const real = found.filter(({ name, value }) => name === "PrivateKey" || !PLACEHOLDER.test(value));
  return real.map((secret) => ({ ...secret, isByShape: true }));
}
