// Reads the checks that a project's GitHub Actions run on a pull request.

import { posix } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { toArray, unique, uniqueBy } from "../../platform/collections.ts";
import { yamlText } from "../../platform/data-files.ts";
import { orUndefined } from "../../platform/errors.ts";
import { quote } from "../../platform/shell.ts";
import { expand, type Kind, kindOf, kindOfName, type Read, scriptsIn } from "./commands.ts";
import { JVM_BUILD, plainBuild } from "./jvm.ts";
import { inFolder } from "./repo-files.ts";

export const WORKFLOWS = ".github/workflows";

interface CiCheck {
  /** As the person would type it at the root, or the name of an action. */
  command: string;
  kind: Kind;
  /** It needs nothing that only CI has: no secret of its step, other system or earlier step's product. */
  isPortable: boolean;
}

// A key of the wrong shape is GitHub's to report.
const text = z.coerce.string().optional().catch(undefined);
const table = z.record(z.string(), z.unknown()).catch({});
const defaults = z.object({ run: table }).catch({ run: {} });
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

const CHECKING_ACTION = /lint|pre-commit\/action|clippy|ruff-action|\/check$|\/workflows\/.*(ci|test)/i;
const PREPARES = /^(cp|cd|echo|mkdir) |install|setup|configure|fix|--version|checkout/;
const NAMED_CHECK = /^(\S+ (run )?)?[\w./:-]*(check|lint|verify|validate|\b(test|vet|mypy))|--fail-under/;
const ELSEWHERE =
  /(?<!!= ?['"]?)(windows|macos|nightly|beta|refs\/(tags|heads)|\.merged|'(push|schedule|release)')/i;
/** What follows such a step tests other code than the change. */
const ALTERS_FILES =
  /\bsed -i|\b(pnpm|yarn|poetry|uv) +(add|remove) (?!-g|--global)|\bgit (clone|apply|checkout)\b|\bcargo update\b/;
const PLAIN_WORDS = /^(?!.*(nightly|unstable))([a-z][\w:/-]*|--?[a-z][\w=, -]*|)$/i;
// A name in lower case serves the workflow's own lines.
const OF_NO_EFFECT = /COLOR|TELEMETRY|BACKTRACE|^(CI|HUSKY)$|\W|^(?!npm_)[a-z]/;
const OF_THE_MACHINE = /VERSION|CACHE|PATH|_ACTION$|^(RUST|CARGO|PIP|UV|PYTHON|TURBO|GO|MAVEN|GRADLE|JAVA)/;
/** The variables that tests may be given. Any other might point them at a database or a folder of the person's. */
export const OF_THE_RUNTIME = /^(TZ|LANG|LC_\w+|PYTHON(WARN\w*|DEVMODE)|GODEBUG)\b/;
const CARGO_TEST =
  /^cargo test(( --(all|workspace|[\w-]+-features|features[ =]("[^"]*"|\S+)|locked|verbose))*)( --no-fail-fast| -- .*)?$/;
const NEEDS_CI =
  /[$`<>|;(&]|\s(\+\w+|-Z|--target[= ]|\/)|\b(sudo|docker|pipx|uvx|dlx|cmake|ctest)\b|@(latest|\d)/;

/** In the order in which they run. `names` are the files of the workflows' folder. */
export function ciChecks(names: readonly string[], read: Read): CiCheck[] {
  const open = (path: string): z.infer<typeof workflowSchema> | undefined =>
    orUndefined(() => workflowSchema.parse(parse(yamlText(read(path) ?? ""))));
  const checksOf = (path: string, isCalled = false): CiCheck[] => {
    const workflow = open(path);
    const events = typeof workflow?.on === "object" ? JSON.stringify(workflow.on) : `"${workflow?.on}"`;
    if (!workflow || !(isCalled || /"pull_request"(?!:\{"types":\["closed"\])/.test(events))) return [];
    return Object.values(workflow.jobs).flatMap((job) => {
      if (job["continue-on-error"] === true || job.environment) return [];
      if (job.uses?.startsWith("./")) return isCalled ? [] : checksOf(posix.normalize(job.uses), true);
      const run = { ...workflow.defaults.run, ...job.defaults.run };
      return jobChecks({ ...job, defaults: { run }, env: { ...workflow.env, ...job.env } }, read);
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
    isAltered ||= /download-artifact|@(nightly|beta|miri|clippy)$/.test(uses) || "repository" in inputs;
    const chosen = step.if ? "" : /(?<=rustup (default|override) ).*/.exec(step.run ?? "")?.[0];
    isAltered ||= /^(set )?\W*(nightly|beta)/.test(String(inputs.toolchain ?? chosen));
    if (step["continue-on-error"] === true) continue;
    // An action brings a version of its own, whose findings may not be those of the person's.
    const action = uses.replace(/@.*/, "");
    if (CHECKING_ACTION.test(action)) checks.push({ command: action, kind: "lint", isPortable: false });
    const folder = step["working-directory"] ?? String(job.defaults.run["working-directory"] ?? ".");
    const folders = withMatrix(posix.join(folder, "."), job.strategy.matrix);
    for (const { command, ...own } of folders.flatMap((each) => commandsOf(step, job, each, read))) {
      const expanded = expand(command, read);
      const isHook = /\b(pre-commit|prek) run\b/.test(command);
      const kind = isHook ? "lint" : kindOf(expanded);
      // A check that also publishes is not run, and the person should know. So with one that we don't know.
      const named = kind === "publish" ? kindOfName(expanded.names[0] ?? "") : kind;
      const needsServer = job.services && kind === "test" && /cargo test .*-features|mvn/.test(command);
      const isPortable = own.isPortable && !(isAltered || needsServer || isHook) && kind === named;
      const isCheck = kind !== "other" || [command, ...expanded.programs].some(mayCheck);
      if (named && named !== "publish" && isCheck) checks.push({ command, kind: named, isPortable });
      // A script that is no check, such as a generator, may write what the later ones read.
      isAltered ||=
        !step.if && (ALTERS_FILES.test(command) || (kind === "other" && expanded.names.length > 0));
    }
    job.env = envAfter(step, job.env);
  }
  return checks;
}

/** For a command that we don't know. A script of the project's own may check anything, whatever its name. */
function mayCheck(line: string): boolean {
  if (JVM_BUILD.test(line)) return / [\w:]*(package|verify|install|build|[cC]heck|[tT]est)/.test(line);
  return !PREPARES.test(line) && (NAMED_CHECK.test(line) || /^((ba)?sh )?[\w.-]+\//.test(line));
}

/** The variables that a step leaves to those after it, as far as they are plain text. */
function envAfter({ uses, with: inputs, run = "", if: condition }: Step, env: Job["env"]): Job["env"] {
  const setsFlags = uses?.startsWith("actions-rust-lang/setup-rust-toolchain@");
  if (setsFlags) return { RUSTFLAGS: inputs.rustflags ?? "-Dwarnings", ...env };
  const lines = run.replace(/["']/g, "").matchAll(/^echo (\w+)=([^$`\n]*?) *>> *\$\{?GITHUB_ENV/gm);
  return condition ? env : { ...env, ...Object.fromEntries([...lines].map((line) => line.slice(1))) };
}

/** Each command of a step, as the person would type it at the root. */
function commandsOf(step: Step, job: Job, folder: string, read: Read): Omit<CiCheck, "kind">[] {
  const { command: verb, args = "" } = step.with;
  const script = step.uses?.startsWith("actions-rs/cargo@") ? `cargo ${verb} ${args}` : (step.run ?? "");
  // The person's own environment takes the place of CI's.
  const run = script.replace(/^(source|\.) (\S*\/activate|"?\$\w*VENV"?)( *&&|$)/gm, "");
  const isLiteral = (value: unknown): boolean => !JSON.stringify(value).includes("${{");
  const isOwn = (name: string): boolean => name in step.env || !OF_THE_MACHINE.test(name);
  const variables = Object.entries({ ...job.env, ...step.env })
    .filter(([name, to]) => OF_THE_RUNTIME.test(name) || (isLiteral(to) && isOwn(name)))
    .flatMap(([name, value]) => (OF_NO_EFFECT.test(name) ? [] : `${name}=${quote(String(value))} `));
  // A line inside a condition or after a `cd` means something else by itself.
  const isScript = /(^|&&)[\s(]*(if|for|while|case|cd|pushd|export|source|\.)\s/m.test(run);
  const needsCi = isScript || !isLiteral([step.env, variables, folder]) || ELSEWHERE.test(step.if ?? "");
  const lines = run.replaceAll("\\\n", " ").match(/^[ \t]*[^#\s].*/gm) ?? [];
  const parts = lines.flatMap((line) => line.replace(/\s#.*/, "").split(isScript ? "\n" : "&&"));
  const commands = parts.flatMap((part) => withMatrix(part.trim().replace(/\s+/g, " "), job.strategy.matrix));
  const strict = "RUSTFLAGS" in step.env ? "" : strictRustFlags(String(job.env.RUSTFLAGS));
  // With those flags, tests could not use the person's builds. So their warnings get checks of their own.
  const forms = strict ? ["$&", "cargo check$1", "cargo check --tests --examples$1"] : ["$&"];
  const all = forms.flatMap((form) => commands.map((line) => line.replace(CARGO_TEST, form)));
  const pom = (): string | undefined => read(posix.join(folder, "pom.xml"));
  return unique(all.flatMap((line) => plainBuild(line, pom))).map((typed) => {
    const own = `${/^cargo (build|check|clippy)/.test(typed) ? strict : ""}${variables.join("")}${typed}`;
    return { command: inFolder(folder, own), isPortable: !needsCi && !NEEDS_CI.test(typed) };
  });
}

/** If the job denies warnings: its flags for lints, without those for CI's linker or compiler. */
function strictRustFlags(given: string): string {
  const flags = given.replace(/(?<=-[ADWF]) /g, "").match(/(?<!\S)(-[ADWF]|--(check-)?cfg[= ])[^\s$]+/g);
  return flags?.includes("-Dwarnings") ? `RUSTFLAGS=${quote(flags.join(" "))} ` : "";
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
  const here = included.filter((entry) => !ELSEWHERE.test(JSON.stringify(entry)));
  const isPlain = (it: unknown): it is string => typeof it === "string" && PLAIN_WORDS.test(it);
  for (const [reference, key = "", orNone] of line.matchAll(/\$\{\{ *matrix\.([\w-]+)( *\|\| *'')? *\}\}/g)) {
    const words = orNone ? [""] : [...toArray(matrix[key]), ...here.map((it) => it[key])].filter(isPlain);
    if (words.length > 0) return words.map((word) => line.replace(word ? reference : ` ${reference}`, word));
  }
  return [line];
}
