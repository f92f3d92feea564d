import * as z from "zod";
import { version } from "../package.ts";
import { UserError } from "../platform/errors.ts";
import { formatJson } from "../platform/json.ts";
import { parseJsonc } from "../platform/jsonc.ts";
import { LOCK_FILE } from "../platform/places.ts";
import { isOlder } from "../platform/text.ts";

const LOCK_VERSION = 1;

const stamp = z.object({ version: z.int().min(1), generator: z.string().default("0") });
const contents = z.object({
  /** What we last generated for each piece: the base of the next merge, even in a shallow clone. */
  pieces: z.record(z.string(), z.string()),
  /** Files that we share with the user, and `file#key` for keys in them, that did not exist before us. */
  created: z.array(z.string()),
  /** Only after a kill: pieces that we were about to add, and so are ours if they are there. */
  pending: z.array(z.string()).optional(),
  /** The config as `init` wrote it, so that `remove` knows whether it was edited. */
  config: z.string().optional(),
});

export type Lock = z.infer<typeof contents>;

export function parseLock(text: string): Lock {
  if (/^<{7} /m.test(text)) {
    throw new UserError({
      code: "invalid-file",
      message: `${LOCK_FILE} has git's conflict markers.`,
      hint: `Take either side (git checkout --theirs ${LOCK_FILE}), then run \`agent-patterns sync\`.`,
    });
  }
  const found = parseJsonc(LOCK_FILE, text, stamp);
  if (found.version > LOCK_VERSION || isOlder(version, found.generator)) {
    throw new UserError({
      code: "newer-version",
      message: `${LOCK_FILE} was written by a newer agent-patterns than this one (${version}).`,
      hint: "Upgrade agent-patterns. Nothing was changed.",
    });
  }
  return parseJsonc(LOCK_FILE, text, contents);
}

export function formatLock({ pieces, created, pending, config }: Lock): string {
  const sorted = Object.fromEntries(Object.entries(pieces).sort(([a], [b]) => (a < b ? -1 : 1)));
  const lock = {
    version: LOCK_VERSION,
    generator: version,
    created: created.toSorted(),
    pending,
    config,
    pieces: sorted,
  };
  return `${formatJson(lock)}\n`;
}
