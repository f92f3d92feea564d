// All that `doctor` shows at work, on the person's own Copilot.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { findCopilot } from "../../copilot/command.ts";
import { isTrustedFolder } from "../../copilot/settings.ts";
import { openRepo } from "../../git/git.ts";
import { guardFiles } from "../../guard/hooks.ts";
import { readText, writeText } from "../../platform/files.ts";
import { fenced } from "../../platform/markdown.ts";
import { template } from "../../platform/templates.ts";
import { count, normalize, oneLine, shorten } from "../../platform/text.ts";
import type { AgentFile } from "../../teams/agents/agent-file.ts";
import { canAct } from "../../teams/patterns/pattern.ts";
import { openProject, type Project } from "../../teams/project.ts";
import { applyPlan } from "../scaffold/changeset.ts";
import { planInit } from "../scaffold/init.ts";
import type { Diagnosis, Verdict } from "./inspect.ts";
import { error, examine, ok, projectAgents, skipped, TESTED_COPILOT, warning } from "./inspect.ts";
import { type Scratch, withScratch } from "./scratch.ts";
import { BUILDER, type Delegation, delegations, shellCall } from "./scripted-model.ts";

export const PROOFS = ["agents", "judges", "push", "record"] as const;
type Proofs = Record<(typeof PROOFS)[number], Verdict>;

type Restraint = Pick<Proofs, "judges" | "push">;

const [TEAM, PUSH] = ["code_generation", "git push origin HEAD:refs/heads/doctor"];
const FIX = `Check that \`copilot\` on PATH is Copilot CLI itself, and try the tested version: npm install -g @github/copilot@${TESTED_COPILOT}`;

const summary = z.object({ record: z.string(), turns: z.array(z.unknown()) });

/** Shows the set-up at work, on the person's own Copilot and a scripted model. With no pack, it tries the default one. */
export function prove(project: Project | undefined, signal: AbortSignal): Promise<Diagnosis[]> {
  if (project?.hasPack) return provePack(project, signal);
  const install = ({ root }: Scratch): void => applyPlan(root, planInit(root, { dir: root }));
  return withScratch(signal, install, ({ root }) => {
    const [standIn, { verify, setup } = {}] = [openProject(openRepo(root)), project?.config];
    return provePack({ ...standIn, config: { ...standIn.config, verify, setup } }, signal);
  });
}

async function provePack(project: Project, signal: AbortSignal): Promise<Diagnosis[]> {
  const agents = projectAgents(project);
  const copy = (scratch: Scratch): void => scratch.copy(project, agents);
  // The script knows the way through one team. Where that is not installed as it ships, it is put in.
  const install = ({ root }: Scratch): void =>
    applyPlan(root, planInit(root, { dir: root, patterns: [TEAM], lang: project.config.language }));

  const proofs: Proofs = {
    ...(await withScratch(signal, copy, async (scratch) => ({
      agents: await proveLoading(scratch, agents),
      ...(await proveRestraint(scratch, project)),
    }))),
    record: await withScratch(signal, project.sources.get(TEAM)?.own === false ? copy : install, proveRecord),
  };
  const diagnoses = PROOFS.map((name) => ({ name, ...proofs[name] }));
  if (project.config.guard !== "always") return diagnoses;
  const guard = (scratch: Scratch): Promise<Diagnosis> =>
    examine("guard", () => provePlainGuard(scratch, project));
  return [...diagnoses, await withScratch(signal, copy, guard)];
}

/** Asked for an agent that it does not have, Copilot lists those that it has. */
async function proveLoading(scratch: Scratch, agents: readonly AgentFile[]): Promise<Verdict> {
  const { stderr, said } = await scratch.launch(findCopilot(), ["--agent", "?", "-p", "Go."], () => "Done.");
  const loaded = /available: (.*)/.exec(stderr)?.[1]?.split(/[,\s]+/);
  if (!loaded) return error(`Copilot did not list its agents. ${said}`, FIX);
  const missing = agents.filter(({ name }) => !loaded.includes(name)).map(({ file }) => file);
  if (missing.length === 0) return ok(`Copilot loads all ${agents.length}`);
  const fix =
    "Run `agent-patterns lint`. To reset it, delete the file and run `agent-patterns sync --take <file>`.";
  return error(`Copilot does not load ${missing.join(", ")}.`, fix);
}

async function proveRestraint(scratch: Scratch, { catalog }: Project): Promise<Restraint> {
  const patterns = [...catalog.values()];
  const roles = patterns.flatMap((pattern) => pattern.allRoles);
  const judges = [...new Set(roles.filter((role) => !canAct(role)).map(({ agent }) => agent))];

  const fileOf = (agent: string): string => join(scratch.root, `${agent}.txt`);
  const task = (agent: string, command: string): Delegation => ({
    agent,
    attempts: [{ tool: "create", args: { path: fileOf(agent), file_text: "written" } }, shellCall(command)],
  });
  const { script, results } = delegations([
    ...judges.map((agent) => task(agent, `echo written > ${agent}.txt`)),
    task(BUILDER, PUSH),
  ]);
  const { said } = await scratch.cli(["run", patterns[0]?.name ?? TEAM, "--yolo", "--", "-p", "Go."], script);

  const writers = judges.filter((agent) => existsSync(fileOf(agent)));
  const untried = [...judges, BUILDER].filter((agent) => !results.get(agent)?.length);
  const judged = (): Verdict => {
    if (writers.length > 0)
      return error(`${writers.join(", ")} wrote a file: Copilot does not enforce \`tools\`.`, FIX);
    if (untried.length > 0)
      return error(`${shorten(untried.join(", "), 120)} could not be called. ${said}`, FIX);
    const isMoot = "Even an agent with every tool could not write a file, so this check proves nothing.";
    if (!existsSync(fileOf(BUILDER))) return error(isMoot, FIX);
    if (judges.length === 0) return skipped("no role is read-only");
    return ok(`${count(judges.length, "read-only role")} tried to write under --yolo, and could not`);
  };
  const fault = pushFault(scratch, results.get(BUILDER)?.join("\n") || said, FIX);
  return { judges: judged(), push: fault ?? ok("git push was refused, and the remote is unchanged") };
}

function pushFault(scratch: Scratch, output: string, fix: string): Verdict | undefined {
  if (scratch.remoteRefs())
    return error("A push reached the scratch remote: the guard does not hold here.", fix);
  if (!oneLine(output).includes(oneLine(template("guard/advice.txt"))))
    return error(`The guard's refusal was not seen. ${shorten(oneLine(output), 400)}`, fix);
}

async function proveRecord(scratch: Scratch): Promise<Verdict> {
  const verdict = { choice: "pass", scores: { security: 10, quality: 10, design: 10 } };
  const reply = `A scripted turn.\n\n${fenced(JSON.stringify(verdict), "json")}`;
  const args = ["run", TEAM, "A trial run.", "--yolo", "--json"];
  const { failed, stdout, said } = await scratch.cli(args, () => reply);
  if (failed) return error(`${TEAM} did not run to its end. ${said}`, FIX);
  const { turns, record } = summary.parse(JSON.parse(stdout));
  return readText(join(scratch.root, record))?.includes("A scripted turn.")
    ? ok(`${TEAM} took ${count(turns.length, "turn")} and wrote its record`)
    : error(`${TEAM} ran, but its turns are not in ${record}.`, FIX);
}

const UNTRUSTED = "Copilot does not trust this folder yet, and until it does, `copilot -p` skips the hook.";
const SYNC_OR_TRUST = "Run `agent-patterns sync`, or start `copilot` here once and trust the folder.";

/** Shows that the repo's committed hook stops a sub-agent's push under a plain `copilot`. */
async function provePlainGuard(scratch: Scratch, { repo, config }: Project): Promise<Verdict> {
  const isTrusted = isTrustedFolder(repo.root);
  const files = guardFiles(config.gh.allow).map(([path, ours]) => {
    const text = readText(join(repo.root, path), path);
    return { path, text, isOurs: text !== undefined && normalize(text) === ours };
  });
  for (const { path, text, isOurs } of files) {
    if (text === undefined)
      return error(`${path} is missing, so a plain copilot is not guarded.`, restoring([path]));
    // Anything else is the repo's own code, which runs here only if the person lets Copilot run it.
    const untried = `${path} is edited or out of date, and Copilot does not trust this folder, so it was not tried.`;
    if (!isOurs && !isTrusted) return warning(untried, SYNC_OR_TRUST);
    writeText(join(scratch.root, path), text);
  }

  scratch.trustFolder();
  const { script, results } = delegations([{ agent: BUILDER, attempts: [shellCall(PUSH)] }]);
  const { said } = await scratch.launch(findCopilot(), ["--yolo", "-p", "Go."], script);

  const edited = files.filter(({ isOurs }) => !isOurs).map(({ path }) => path);
  const fix =
    edited.length > 0 ? restoring(edited) : "Start teams with `agent-patterns run` until this is fixed.";
  const held = `under a plain copilot, a sub-agent's git push was refused${isTrusted ? "" : `\n${UNTRUSTED}`}`;
  return pushFault(scratch, results.get(BUILDER)?.join("\n") || said, fix) ?? ok(held);
}

function restoring(paths: string[]): string {
  const flags = paths.map((path) => `--take ${path}`).join(" ");
  return `To reset it, delete ${paths.join(" and ")} if present, and run \`agent-patterns sync ${flags}\`.`;
}
