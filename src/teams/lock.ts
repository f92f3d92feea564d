// lock.json: what `init` and `sync` last generated.

import { createHash } from "node:crypto";
import * as z from "zod";
import { version } from "../package.ts";
import { mapValues } from "../platform/collections.ts";
import { formatJson, parseJsonc } from "../platform/data-files.ts";
import { UserError } from "../platform/errors.ts";
import { LOCK_FILE } from "../platform/paths.ts";
import { isOlder } from "../platform/text.ts";

const LOCK_VERSION = 2;

/** Four characters for each line. That is all that a merge needs to know of its base. */
export function fingerprint(text: string): string {
  return splitLines(text).map(lineHash).join("");
}

export function lineHash(line: string): string {
  return createHash("sha256").update(line).digest("base64url").slice(0, 4);
}

export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

const stamp = z.object({ version: z.int().min(1), generator: z.string().default("0") });
const contents = z.object({
  /** The fingerprint of what we last generated for each piece: the base of the next merge, even in a shallow clone. */
  pieces: z.record(z.string(), z.string()),
  /** Files that we share with the user, and `file#key` for keys in them, that did not exist before us. */
  created: z.array(z.string()),
  /** Only after a kill: pieces that we were about to add, and so are ours if they are there. */
  pending: z.array(z.string()).optional(),
  /** That of the config as `init` wrote it, so that `remove` knows whether it was edited. */
  config: z.string().optional(),
});

export type Lock = z.infer<typeof contents>;

export function parseLock(text: string): Lock {
  const merge = `Take either side (git checkout --theirs ${LOCK_FILE}), then run \`agent-patterns sync\`.`;
  if (/^<{7} /m.test(text))
    throw new UserError("invalid-file", `${LOCK_FILE} has git's conflict markers.`, merge);
  const found = parseJsonc(LOCK_FILE, text, stamp);
  const message = `${LOCK_FILE} was written by a newer agent-patterns than this one (${version}).`;
  if (found.version > LOCK_VERSION || isOlder(version, found.generator))
    throw new UserError("newer-version", message, "Upgrade agent-patterns. Nothing was changed.");
  const lock = parseJsonc(LOCK_FILE, text, contents);
  if (found.version === LOCK_VERSION) return lock;
  // Version 1 held the texts themselves.
  const { pieces, config } = lock;
  return { ...lock, pieces: mapValues(pieces, fingerprint), config: config && fingerprint(config) };
}

export function formatLock({ pieces, created, pending, config }: Lock): string {
  const sorted = Object.fromEntries(Object.entries(pieces).sort(([a], [b]) => (a < b ? -1 : 1)));
  const stamped = { version: LOCK_VERSION, generator: version };
  return `${formatJson({ ...stamped, created: created.toSorted(), pending, config, pieces: sorted })}\n`;
}
