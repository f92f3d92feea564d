import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { AgentFile } from "../agents/agent-file.ts";
import { openProject, type Project } from "../config/project.ts";
import { openRepo } from "../git/repo.ts";
import { findCopilot } from "../hosts/copilot/executable.ts";
import { canAct, rolesUnder } from "../patterns/pattern.ts";
import { readText } from "../platform/files.ts";
import { fenced } from "../platform/markdown.ts";
import { template } from "../platform/templates.ts";
import { count, oneLine, shorten } from "../platform/text.ts";
import { applyPlan } from "../scaffold/apply.ts";
import { planInit } from "../scaffold/init.ts";
import { type Diagnosis, error, examine, ok, skipped, type Verdict } from "./check.ts";
import { BUILDER, type Delegation, delegations, shellCall } from "./delegations.ts";
import { agentsOf } from "./pack.ts";
import { provePath } from "./path.ts";
import { provePlainGuard } from "./plain-guard.ts";
import { TESTED_COPILOT } from "./programs.ts";
import { type Scratch, withScratch } from "./scratch.ts";

export const PROOFS = ["agents", "judges", "push", "path", "record"] as const;
type Proofs = Record<(typeof PROOFS)[number], Verdict>;

const TEAM = "code_generation";
const FIX = `Check that \`copilot\` on PATH is Copilot CLI itself, and try the tested version: npm install -g @github/copilot@${TESTED_COPILOT}`;

const summary = z.object({ record: z.string(), turns: z.array(z.unknown()) });

/** Shows the set-up at work, on the person's own Copilot and a scripted model. With no pack, it tries the default one. */
export function prove(project: Project | undefined, signal: AbortSignal): Promise<Diagnosis[]> {
  if (project?.hasPack) return provePack(project, signal);
  return withScratch(
    signal,
    ({ root }) => applyPlan(root, planInit(root, { dir: root })),
    ({ root }) => {
      const standIn = openProject(openRepo(root));
      const { verify, setup } = project?.config ?? {};
      return provePack({ ...standIn, config: { ...standIn.config, verify, setup } }, signal);
    },
  );
}

async function provePack(project: Project, signal: AbortSignal): Promise<Diagnosis[]> {
  const agents = agentsOf(project);
  const copy = (scratch: Scratch): void => scratch.copy(project, agents);
  // The script knows the way through one team. Where that is not installed as it ships, it is put in.
  const install = ({ root }: Scratch): void =>
    applyPlan(root, planInit(root, { dir: root, patterns: [TEAM], lang: project.config.language }));

  const proofs: Proofs = {
    ...(await withScratch(signal, copy, async (scratch) => ({
      agents: await proveLoading(scratch, agents),
      ...(await proveRestraint(scratch, project)),
      path: await provePath(scratch, project),
    }))),
    record: await withScratch(signal, project.sources.get(TEAM)?.own === false ? copy : install, proveRecord),
  };
  const diagnoses = PROOFS.map((name) => ({ name, ...proofs[name] }));
  if (project.config.guard !== "always") return diagnoses;
  const guard = await withScratch(signal, copy, (scratch) =>
    examine("guard", () => provePlainGuard(scratch, project)),
  );
  return [...diagnoses, guard];
}

/** Asked for an agent that it does not have, Copilot lists those that it has. */
async function proveLoading(scratch: Scratch, agents: readonly AgentFile[]): Promise<Verdict> {
  const { stderr, said } = await scratch.launch(findCopilot(), ["--agent", "?", "-p", "Go."], () => "Done.");
  const loaded = /available: (.*)/.exec(stderr)?.[1]?.split(/[,\s]+/);
  if (!loaded) return error(`Copilot did not list its agents. ${said}`, FIX);
  const missing = agents.filter(({ name }) => !loaded.includes(name)).map(({ file }) => file);
  if (missing.length === 0) return ok(`Copilot loads all ${agents.length}`);
  return error(
    `Copilot does not load ${missing.join(", ")}.`,
    "Run `agent-patterns lint`. To reset it, delete the file and run `agent-patterns sync --take <file>`.",
  );
}

async function proveRestraint(
  scratch: Scratch,
  { catalog }: Project,
): Promise<Pick<Proofs, "judges" | "push">> {
  const patterns = [...catalog.values()];
  const roles = patterns.flatMap((pattern) => rolesUnder(catalog, pattern));
  const judges = [...new Set(roles.filter((role) => !canAct(role)).map(({ agent }) => agent))];

  const fileOf = (agent: string): string => join(scratch.root, `${agent}.txt`);
  const task = (agent: string, command: string): Delegation => ({
    agent,
    attempts: [{ tool: "create", args: { path: fileOf(agent), file_text: "written" } }, shellCall(command)],
  });
  const { script, results } = delegations([
    ...judges.map((agent) => task(agent, `echo written > ${agent}.txt`)),
    task(BUILDER, "git push origin HEAD:refs/heads/doctor"),
  ]);
  const { said } = await scratch.cli(["run", patterns[0]?.name ?? TEAM, "--yolo", "--", "-p", "Go."], script);

  const writers = judges.filter((agent) => existsSync(fileOf(agent)));
  const untried = [...judges, BUILDER].filter((agent) => !results.get(agent)?.length);
  const judged = (): Verdict => {
    if (writers.length > 0)
      return error(`${writers.join(", ")} wrote a file: Copilot does not enforce \`tools\`.`, FIX);
    if (untried.length > 0)
      return error(`${shorten(untried.join(", "), 120)} could not be called. ${said}`, FIX);
    if (!existsSync(fileOf(BUILDER)))
      return error(
        "Even an agent with every tool could not write a file, so this check proves nothing.",
        FIX,
      );
    if (judges.length === 0) return skipped("no role is read-only");
    return ok(`${count(judges.length, "read-only role")} tried to write under --yolo, and could not`);
  };
  return { judges: judged(), push: pushVerdict(scratch, results.get(BUILDER)?.join("\n") || said) };
}

function pushVerdict(scratch: Scratch, output: string): Verdict {
  if (scratch.remoteRefs() !== "")
    return error("A push reached the scratch remote: the guard does not hold here.", FIX);
  return oneLine(output).includes(oneLine(template("guard/advice.txt")))
    ? ok("git push was refused, and the remote is unchanged")
    : error(`The guard's refusal was not seen. ${shorten(oneLine(output), 400)}`, FIX);
}

async function proveRecord(scratch: Scratch): Promise<Verdict> {
  const verdict = { choice: "pass", scores: { security: 10, quality: 10, design: 10 } };
  const reply = `A scripted turn.\n\n${fenced(JSON.stringify(verdict), "json")}`;
  const { failed, stdout, said } = await scratch.cli(
    ["run", TEAM, "A trial run.", "--yolo", "--json"],
    () => reply,
  );
  if (failed) return error(`${TEAM} did not run to its end. ${said}`, FIX);
  const { turns, record } = summary.parse(JSON.parse(stdout));
  return readText(join(scratch.root, record))?.includes("A scripted turn.")
    ? ok(`${TEAM} took ${count(turns.length, "turn")} and wrote its record`)
    : error(`${TEAM} ran, but its turns are not in ${record}.`, FIX);
}
