// The pack's commands without a process each, and what their tests share.

import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { applyPlan } from "../../src/setup/scaffold/changeset.ts";
import { planInit } from "../../src/setup/scaffold/init.ts";
import { packPieces } from "../../src/setup/scaffold/pack.ts";
import { planRemoval, planSync } from "../../src/setup/scaffold/plan.ts";
import { fingerprint } from "../../src/teams/lock.ts";
import { loadTeams } from "../../src/teams/project.ts";

export const CONFIG = ".github/agent-patterns/config.yaml";
export const LOCK = ".github/agent-patterns/lock.json";
export const MCP = ".copilot/mcp-config.json";
export const DEVCONTAINER = ".devcontainer/devcontainer.json";
export const agentFile = (name) => `.github/agents/${name}.agent.md`;

function applied(root, plan) {
  applyPlan(root, plan);
  return plan;
}

export const init = ({ root }, choices) =>
  applied(root, planInit(root, { dir: root, patterns: ["debate_critic"], ...choices }));
export const sync = ({ root }, sides = {}) =>
  applied(root, planSync(root, { sides: new Map(Object.entries(sides)) }));
export const remove = ({ root }) => applied(root, planRemoval(root));

/** Every file of the work tree, with its text. */
export function filesOf({ root }) {
  const paths = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)))
    .filter((path) => !path.startsWith(".git/"));
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(root, path), "utf8")]));
}

/** Makes it as if an earlier version had written `old` where this one writes `current`. */
export function age(box, id, current, old) {
  const lock = JSON.parse(box.read(LOCK));
  const config = box.read(CONFIG);
  const piece = packPieces(box.root, loadTeams(box.root, config), config).get(id);
  if (!piece.includes(current)) throw new Error(`${id} does not hold ${current}.`);
  lock.pieces[id] = fingerprint(piece.replace(current, old));
  box.write(LOCK, `${JSON.stringify(lock, null, 2)}\n`);
  box.edit(id.split("#")[0], (text) => text.replace(current, old));
}
