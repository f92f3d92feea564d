// The checks that a project's GitHub Actions run on a pull request: which of them are run here, and which are not.

import { posix } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { compact, toArray, unique, uniqueBy } from "../../platform/collections.ts";
import { yamlText } from "../../platform/data-files.ts";
import { orUndefined } from "../../platform/errors.ts";
import { namesIn } from "../../platform/files.ts";
import { quote } from "../../platform/shell.ts";
import { normalize } from "../../platform/text.ts";
import type { Kind, Read } from "./commands.ts";
import { coveredBy, expand, IN_PACKAGES, kindOf, kindOfName, scriptsIn } from "./commands.ts";
import { inFolder, type RepoFiles } from "./repo-files.ts";

export const WORKFLOWS = ".github/workflows";

export interface CiCheck {
  /** As the person would type it at the root, or the name of an action. */
  command: string;
  kind: Kind;
  /** It needs nothing that only CI has: no secret of its step, other system or earlier step's product. */
  isPortable: boolean;
}

// A key of the wrong shape is GitHub's to report.
const text = z.coerce.string().optional().catch(undefined);
const table = z.record(z.string(), z.unknown()).catch({});
const defaults = z
  .object({ run: z.object({ "working-directory": text }) })
  .optional()
  .catch(undefined);
const optional = { if: text, uses: text, "continue-on-error": z.unknown().optional() };
const stepSchema = z.object({ ...optional, run: text, "working-directory": text, with: table, env: table });
const jobSchema = z.object({
  ...optional,
  defaults,
  with: table,
  env: table,
  "runs-on": text,
  environment: z.unknown().optional(),
  services: z.unknown().optional(),
  strategy: z.object({ matrix: table }).catch({ matrix: {} }),
  steps: z.array(stepSchema).catch([]),
});
const workflowSchema = z.object({
  on: z.unknown(),
  defaults,
  env: table,
  jobs: z.record(z.string(), jobSchema),
});

type Job = z.infer<typeof jobSchema>;
type Step = z.infer<typeof stepSchema>;
type Typed = { command: string; needsCi: boolean };

const CHECKING_ACTION = /lint|pre-commit\/action|clippy|ruff-action|\/workflows\/.*(ci|test)/i;
const CHECKING_PROGRAM = /\b(pre-commit|prek) run\b/;
const NAMED_CHECK =
  /^(?!cp |.*(install|setup|fix|--version|checkout))(\S+ (run )?)?[\w./:-]*(check|lint|verify|validate|\b(test|vet|mypy))/;
const ELSEWHERE =
  /(?<!!= ?['"]?)(windows|macos|nightly|beta|refs\/(tags|heads)|\.merged|'(push|schedule|release)')/i;
/** What follows such a step tests other code than the change. */
const ALTERS_FILES =
  /\bsed -i|\b(pnpm|yarn|poetry|uv) +(add|remove) (?!-g|--global)|\bgit (clone|apply|checkout)\b|\bcargo update\b/;
const OF_THE_MACHINE =
  /COLOR|VERSION|TELEMETRY|CACHE|PATH|^(CI|HUSKY|(RUST|CARGO|PIP|UV|PYTHON|TURBO|GO)\w*)$|\W/;
const CARGO_TEST = /^cargo test(( --(all|workspace|all-features|locked|verbose))*)( --no-fail-fast| -- .*)?$/;
const NEEDS_CI = /[$`<>|;(&]|\s(\+\w+|-Z|--target[= ]|\/)|\b(sudo|docker|pipx|uvx|dlx)\b|@(latest|\d)/;

/** In the order in which they run. `names` are the files of the workflows' folder. */
function ciChecks(names: readonly string[], read: Read): CiCheck[] {
  const open = (path: string): z.infer<typeof workflowSchema> | undefined =>
    orUndefined(() => workflowSchema.parse(parse(yamlText(read(path) ?? ""))));
  const checksOf = (path: string, isCalled = false): CiCheck[] => {
    const workflow = open(path);
    const events = typeof workflow?.on === "object" ? JSON.stringify(workflow.on) : `"${workflow?.on}"`;
    if (!workflow || !(isCalled || /"pull_request"(?!:\{"types":\["closed"\])/.test(events))) return [];
    return Object.values(workflow.jobs).flatMap((job) => {
      if (job["continue-on-error"] === true || job.environment) return [];
      if (job.uses?.startsWith("./")) return isCalled ? [] : checksOf(posix.normalize(job.uses), true);
      const inherited = { defaults: job.defaults ?? workflow.defaults, env: { ...workflow.env, ...job.env } };
      return jobChecks({ ...job, ...inherited }, read);
    });
  };
  const files = names.filter((name) => /^(?!release|publish|deploy).*\.ya?ml$/.test(name));
  const checks = files.flatMap((name) => checksOf(`${WORKFLOWS}/${name}`));
  const portable = new Set(checks.flatMap(({ command, isPortable }) => (isPortable ? command : [])));
  const best = checks.filter(({ command, isPortable }) => isPortable || !portable.has(command));
  return uniqueBy(best, ({ command }) => command);
}

function jobChecks(job: Job, read: Read): CiCheck[] {
  let isAltered = ELSEWHERE.test(`${job["runs-on"]} ${job.if}`);
  const checks: CiCheck[] = [];
  for (const step of job.uses ? stepsOfCall(job, read) : job.steps) {
    const { uses = "", with: inputs } = step;
    isAltered ||=
      /download-artifact|@(nightly|beta|miri|clippy)$/.test(uses) || inputs.repository !== undefined;
    isAltered ||= /^(nightly|beta)/.test(String(inputs.toolchain));
    if (step["continue-on-error"] === true) continue;
    // An action brings a version of its own, whose findings may not be those of the person's.
    const action = uses.replace(/@.*/, "");
    if (CHECKING_ACTION.test(action)) checks.push({ command: action, kind: "lint", isPortable: false });
    const folder = step["working-directory"] ?? job.defaults?.run["working-directory"] ?? ".";
    const folders = withMatrix(posix.join(folder, "."), job.strategy.matrix);
    for (const { command, needsCi } of folders.flatMap((each) => commandsOf(step, job, each))) {
      const expanded = expand(command, read);
      const isHook = CHECKING_PROGRAM.test(command);
      const kind = isHook ? "lint" : SKIPS_TESTS.test(command) ? "build" : kindOf(expanded);
      // A check that also publishes is not run, and the person should know. So with one that we don't know.
      const named = kind === "publish" ? kindOfName(expanded.names[0] ?? "") : kind;
      const isPortable = !isAltered && !needsCi && !isHook && kind === named && kind !== "other";
      const isCheck = kind !== "other" || [command, ...expanded.programs].some((it) => NAMED_CHECK.test(it));
      if (named && named !== "publish" && isCheck) checks.push({ command, kind: named, isPortable });
      // A script that is no check, such as a generator, may write what the later ones read.
      isAltered ||=
        !step.if && (ALTERS_FILES.test(command) || (kind === "other" && expanded.names.length > 0));
    }
  }
  return checks;
}

/** Each command of a step, as the person would type it at the root. */
function commandsOf(step: Step, job: Job, folder: string): Typed[] {
  const { command: verb, args = "" } = step.with;
  const { run = step.uses?.startsWith("actions-rs/cargo@") ? `cargo ${verb} ${args}` : "" } = step;
  const isLiteral = ([, value]: [string, unknown]): boolean => !String(value).includes("${{");
  const ofJob = Object.entries(job.env).filter((entry) => isLiteral(entry) && !OF_THE_MACHINE.test(entry[0]));
  const ofStep = Object.entries(step.env);
  const variables = [...ofJob, ...ofStep.filter(isLiteral)].map(
    ([name, value]) => `${name}=${quote(String(value))} `,
  );
  // A line inside a condition or after a `cd` means something else by itself.
  const isScript = /(^|&&)\s*(if|for|while|case|cd|pushd|export|source|\.)\s/m.test(run);
  const needsCi =
    isScript || !ofStep.every(isLiteral) || folder.includes("${{") || ELSEWHERE.test(step.if ?? "");
  const lines = run.replaceAll("\\\n", " ").match(/^[ \t]*[^#\s].*/gm) ?? [];
  const parts = lines.flatMap((line) => line.replace(/\s#.*/, "").split(isScript ? "\n" : "&&"));
  const commands = parts.flatMap((part) => withMatrix(part.trim().replace(/\s+/g, " "), job.strategy.matrix));
  const strict = /-D ?warnings/.test(`${job.env.RUSTFLAGS}`) ? "RUSTFLAGS=-Dwarnings " : "";
  // With that flag, tests could not use the person's builds. So their warnings get a check of their own.
  const asChecks = strict ? commands.map((line) => line.replace(CARGO_TEST, "cargo check --tests$1")) : [];
  return unique([...commands, ...asChecks].map(withoutTests)).map((typed) => {
    const own = `${/^cargo (build|check|clippy)/.test(typed) ? strict : ""}${variables.join("")}${typed}`;
    const command = folder === "." ? own : inFolder(folder, own);
    const needsService = job.services !== undefined && /^cargo test .*-features/.test(typed);
    return { command, needsCi: needsCi || needsService || NEEDS_CI.test(typed) };
  });
}

/** A workflow of another repository cannot be read. A switch such as `lint: true` says that it runs that script. */
function stepsOfCall({ uses, with: inputs }: Job, read: Read): Step[] {
  const scripts = Object.keys(scriptsIn(read("package.json"))).filter((name) => inputs[name] === true);
  const steps = [{ uses }, ...scripts.map((name) => ({ run: `npm run ${quote(name)}` }))];
  return steps.map((step) => stepSchema.parse(step));
}

/** A line that names one value of the matrix stands for a line for each. */
function withMatrix(line: string, matrix: Record<string, unknown>): string[] {
  const included = z.array(table).catch([]).parse(matrix.include);
  for (const [reference, key = ""] of line.matchAll(/\$\{\{ *matrix\.([\w-]+) *\}\}/g)) {
    const values = [...toArray(matrix[key]), ...included.map((entry) => entry[key])];
    const words = values.filter((value) => typeof value === "string" && /^[a-z][\w:/-]*$/i.test(value));
    if (words.length > 0) return words.map((word) => line.replace(reference, String(word)));
  }
  return [line];
}

const SKIPS_TESTS = /(mvnw? verify -DskipTests|gradlew? (check|build) -x test)$/;

/** Maven and Gradle run their linters as a later part of the same build. The tests have a check of their own. */
function withoutTests(line: string): string {
  const [, tool = "", rest = ""] = /^(mvn|\.\/mvnw|gradle|\.\/gradlew)\b(.*)/.exec(line) ?? [];
  const goals = rest.split(" ").filter((word) => /^[a-z:]/.test(word) && word !== "clean");
  if (!tool || !goals.every((goal) => /^(verify|install|package|check|build)$/.test(goal))) return line;
  if (tool.includes("mvn")) return `${tool} verify -DskipTests`;
  return goals.length > 0 ? `${tool} ${goals[0]} -x test` : line;
}

const [MAX_CHECKS, MAX_VARIANTS] = [12, 4];

/** `tests`, and then the lint, type and build commands of the pull request workflows that can run on this machine. */
export function withCiChecks(tests: readonly string[], files: RepoFiles): string[] {
  const read: Read = (path) => (files.has(path) ? files.text(path) : undefined);
  const names = namesIn(posix.join(files.root, WORKFLOWS));
  const portable = ciChecks(names, read).flatMap(({ command, kind, isPortable }) => {
    const local = isPortable && onThisMachine(command, files, read);
    return local ? { command: local, kind } : [];
  });
  const ownTest = tests.length === 0 ? portable.find(({ kind }) => kind === "test") : undefined;
  // A crate whose CI always names features may not work without any.
  const ofCargo = portable.filter(({ command }) => /^cargo test\b/.test(command));
  const withFeatures = ofCargo.every((it) => /--(all-)?features/.test(it.command)) && ofCargo[0]?.command;
  const chosen = ownTest
    ? [ownTest.command]
    : tests.map((test) => (test === "cargo test" && withFeatures) || test);
  // Each set of features is other code.
  const variants = ofCargo.filter(({ command }) => /-features\b/.test(command)).slice(0, MAX_VARIANTS);
  for (const { command } of [...variants, ...portable.filter(({ kind }) => kind !== "test")])
    if (chosen.length < MAX_CHECKS && !coveredBy(chosen, read)(command)) chosen.push(command);
  // The packages of a workspace load each other's builds. Each job of CI makes them again.
  const buildsPackages = (command: string): boolean => {
    const expanded = expand(command, read);
    return kindOf(expanded) === "build" && expanded.programs.some((each) => IN_PACKAGES.test(each));
  };
  return compact([chosen.find(buildsPackages), ...chosen.filter((command) => !buildsPackages(command))]);
}

/** The command as it can be run here, if it can. A tool that CI installs for itself may be missing. */
function onThisMachine(command: string, files: RepoFiles, read: Read): string | undefined {
  const [, enter = "", folder = ".", line = ""] = /^(cd (\S+) && )?(.*)$/.exec(command) ?? [];
  const { programs, names } = expand(command, read);
  const inPackages = names.map((name) => name.replace(/\W/g, ".")).join("|");
  const publishes =
    names.length > 0 && files.mentions(`"(${inPackages})": *"[^"]*(publish|deploy)`, ["*/package.json"]);
  if (publishes || (enter && !files.hasFolder(folder))) return undefined;
  // These run hooks that they fetch, and rewrite files.
  if (line.includes("tox") && names.some((name) => usesHooks(name, read))) return undefined;

  const [, first = ""] = /^(?:\w+=(?:'[^']*'|\S*) )*(\S+)/.exec(line) ?? [];
  const inVenv = files.inVenv(/^(?:(?:uv|poetry) run (?:--\S+ )*)?(\S+)/.exec(line)?.[1] ?? "");
  if (inVenv && !enter && !(/^(uv|poetry)$/.test(first) && files.finds(first)))
    return line.replace(/^((uv|poetry) run (--\S+ )*)?\S+/, inVenv);
  const tools = first === "make" ? [first, ...programs.map((each) => each.split(" ")[0] ?? "")] : [first];
  const [, plugin] = /^cargo (clippy|fmt|nextest)/.exec(line) ?? [];
  const isThere = (tool: string): boolean => files.finds(tool) || files.has(posix.join(folder, tool));
  const isDeclared = (program: string): boolean =>
    first !== "npx" ||
    (read(posix.join(folder, "package.json")) ?? "").includes(program.replace(/^tsc\b.*| .*/, ""));
  if (plugin) tools.push(`cargo-${plugin}`);
  return tools.every(isThere) && programs.every(isDeclared) ? command : undefined;
}

function usesHooks(environment: string, read: Read): boolean {
  const config = ["tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"].map(read).join("\n");
  const isItsSection = (section: string): unknown =>
    /^\[(testenv:|(tool\.tox\.)?env\.)/.test(section) && section.split("]")[0]?.includes(environment);
  return config.split(/^(?=\[)/m).some((section) => isItsSection(section) && /pre.commit/.test(section));
}

/** What looks like a check, in CI or among the project's scripts, and is run by none of these commands. */
export function checksNotRun(commands: readonly string[], workflows: string[], read: Read): string[] {
  const folders = unique(commands.map((command) => /^cd ([\w./-]+) && /.exec(command)?.[1] ?? ""));
  const running = commands.flatMap((command) => expand(command, read).programs);
  const declared = folders.flatMap((folder) => lintersIn(folder, read, running));
  const missing: string[] = [];
  for (const command of [...ciChecks(workflows, read).map((check) => check.command), ...declared])
    if (!coveredBy([...commands, ...missing], read)(command)) missing.push(command);
  return missing;
}

/** The scripts, rules and tools with which a project checks its code. `running` are the programs that we run. */
function lintersIn(folder: string, read: Read, running: readonly string[]): string[] {
  const text = (name: string): string => normalize(read(posix.join(folder, name)) ?? "");
  const there = (command: string): string => (folder ? inFolder(folder, command) : command);
  // A plain `format` mostly rewrites files.
  const isLint = (name: string): boolean =>
    kindOfName(name) === "lint" && !/^(pre|post)(?!ttier)|^(fmt|format)$/.test(name);
  // An application's build is often its only check of types.
  const scripts = Object.entries(scriptsIn(text("package.json"))).flatMap(([name, line]) =>
    isLint(name) || (name === "build" && /\btsc\b|^(next|nest|ng) build/.test(line)) ? name : [],
  );
  const targets = (text("Makefile").match(/^[\w-]+(?=:(?!=))/gm) ?? []).filter(isLint);
  const named = [...scripts.map((name) => `npm run ${name}`), ...targets.map((name) => `make ${name}`)];
  const checksTypes = running.some((program) => /^tox .*(typ|mypy)/.test(program));
  const isRun = (tool: string): boolean =>
    running.some((each) => each.startsWith(tool)) || (checksTypes && tool !== "ruff");
  const tools = text("pyproject.toml").match(/(?<=^\[tool\.)(ruff|mypy|pyright)\b/gm) ?? [];
  const checking = named.map(there).filter((command) => kindOf(expand(command, read)) !== "other");
  return [...checking, ...tools.filter((tool) => !isRun(tool)).map(there)];
}
