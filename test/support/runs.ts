import { readdirSync } from "node:fs";
import { crc32 } from "node:zlib";
import { expect } from "vitest";
import { signalMarked } from "../../src/platform/processes.ts";

const RUNS = ".git/agent-patterns/runs";

/** The path of the box's latest journal. */
export const journalOf = (box) => `${RUNS}/${readdirSync(box.path(RUNS)).sort().at(-1)}/journal.jsonl`;

export const eventsOf = (box) => box.read(journalOf(box)).trimEnd().split("\n").map(JSON.parse);

/** How many processes of the box's runs are alive. */
export const survivors = (box) => signalMarked(`AGENT_PATTERNS_RUN=${box.root}/`, 0);

/** The private copy of the latest run. */
export const copyOf = (box) => eventsOf(box).find(({ type }) => type === "started").workspace.root;

export const appears = (box, path) => expect.poll(() => box.exists(path)).toBe(true);

/** A reply that never comes, and a promise of the moment at which it was asked for. */
export function hang() {
  let reach;
  const reached = new Promise((resolve) => {
    reach = resolve;
  });
  return { reached, reply: () => new Promise(() => reach()) };
}

/** Installs a pattern of the user's own, with a one-line prompt for each role. */
export async function ownPattern(box, name, roles, steps) {
  const folder = `.github/agent-patterns/patterns/${name}`;
  const tools = Object.fromEntries(Object.entries(roles).map(([role, tools]) => [role, { tools }]));
  box.write(`${folder}/pattern.yaml`, JSON.stringify({ name, description: "A team.", roles: tools, steps }));
  for (const role of Object.keys(roles)) box.write(`${folder}/${role}.md`, `You are the ${role}.\n`);
  await box.init();
}

/** A stored journal with its repo's path replaced, and so with new checksums. */
export function relocated(journal, from, to) {
  let crc = 0;
  return journal.replaceAll(from, to).replace(/^(.*),"crc":\d+\}$/gm, (_, open) => {
    crc = crc32(open, crc);
    return `${open},"crc":${crc}}`;
  });
}
