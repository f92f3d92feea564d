// The shapes of the repo's config.yaml and of the person's own.

import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { BRANCH_RULE, isBranchPattern } from "../git/branch-names.ts";
import { openingsSchema } from "../guard/sandbox.ts";
import { parseYaml } from "../platform/data-files.ts";
import { readText } from "../platform/files.ts";
import { mapping, oneOrMany } from "../platform/schema.ts";
import { hasFlag } from "../platform/shell.ts";
import { LANGUAGES } from "../platform/templates.ts";
import { LIMITS, name } from "./patterns/schema.ts";

const text = z.string().trim().min(1);
const texts = oneOrMany(text).optional();
const ghCommand = text.refine(
  (entry) => entry !== "gh" && entry.split(/\s+/).every((word) => /^\w[\w.:/@-]*$/.test(word)),
  "Give the first words of one command, such as `label create`, with no flag or wildcard",
);

const threshold = z.enum(["never", "high", "medium", "low"]);
const alwaysWaits = z
  .string()
  .refine((given) => given === "never", "Assigning and closing always wait for a person. Remove the key")
  .optional();

/** The `triage:` section of config.yaml. */
export const triageSchema = mapping({
  apply: mapping({
    add_label: threshold.default("high"),
    set_type: threshold.default("never"),
    add_field: threshold.default("never"),
    add_assignee: alwaysWaits,
    close_issue: alwaysWaits,
  })
    .prefault({})
    .describe("For each action, the least confidence at which it is applied without a person."),
  authors: z.enum(["writers", "anyone"]).default("writers").describe("Whose issues and comments are read."),
  limit: z.int().min(1).default(20).describe("The most issues that one triage reads."),
  cap: z.int().min(1).max(20).default(5).describe("The most proposals for one issue."),
  model: z.string().min(1).optional().describe("The model that reads the issues."),
});

export type TriageConfig = z.infer<typeof triageSchema>;

const CONFIG_VERSION = 1;

/** What a config with no `patterns` key means. A first `init` writes a longer list. */
export const DEFAULT_PATTERNS = [
  "orchestrator",
  "planner_executor",
  "debate_critic",
  "generator_evaluator",
  "code_generation",
];

const limit = z.int().min(1).max(LIMITS.max);
const insideRepo = /^(?![\\/]|[a-zA-Z]:|(?:\.[\\/])*\.git(?:[\\/]|$))(?!(?:.*[\\/])?\.\.(?:[\\/]|$)).+$/;

// npm would look anything else up in its registry, where the name is not ours.
const pathOrUrl = /^(\.{0,2}\/|[a-zA-Z]:\\|file:|git(\+[a-z]+)?:\/\/|git@[^:]+:|github:|https?:\/\/)./;
const NO_PACKAGE =
  "It is neither a path nor a URL. Write ./<tarball> or a git URL: the package is not on npm";

export const DEFAULT_JOBS = 2;

/** The keys that the personal config has too. They have no default here, so that a repo that is silent leaves them to it. */
const runDefaultKeys = {
  checkMemory: z.int().min(64).optional().describe("The most memory that one check may use, in MB."),
  branch: z
    .string()
    .refine(isBranchPattern, BRANCH_RULE)
    .optional()
    .describe("The name of a run's branch, with {slug}, {id} and {issue}."),
  signoff: z.boolean().optional().describe("Add your Signed-off-by line to each commit."),
  jobs: z.int().min(1).max(64).optional().describe("How many background runs work at a time."),
  models: z
    .record(z.string(), z.string().min(1))
    .default({})
    .describe("A model for a role, or for one <pattern>-<role>."),
};

/** The shape of config.yaml. Every key is optional. */
export const configSchema = mapping({
  version: z
    .int()
    .min(1)
    .max(CONFIG_VERSION, "A newer agent-patterns wrote this file. Upgrade agent-patterns")
    .default(CONFIG_VERSION),
  language: z.enum(LANGUAGES).default("en").describe("The language of prompts, guardrails and records."),
  patterns: z
    .array(name)
    .default(DEFAULT_PATTERNS)
    .describe("The built-in patterns to install. Your own always are."),
  verify: z
    .union([text, z.array(text)])
    .optional()
    .describe("The checks. By default they are detected."),
  setup: texts.describe("Commands that make a fresh checkout able to run its checks."),
  copy: oneOrMany(z.string().regex(insideRepo, "Give a path inside the work tree, from its root"))
    .optional()
    .describe("Ignored files that a checkout needs. Never committed."),
  tests: texts.describe("Globs that say which files are tests."),
  protect: texts.describe("Globs that a team may not change."),
  allowSecrets: texts.describe("Globs for fixtures with made-up keys."),
  mutate: z.boolean().optional().describe("Try mutants of all changed lines."),
  sandbox: openingsSchema.optional().describe("What the sandbox opens besides its defaults."),
  guard: z
    .enum(["run", "always"])
    .default("run")
    .describe("always also guards a plain `copilot` that uses none of these teams."),
  gh: mapping({
    allow: z.array(ghCommand).default([]).describe("gh commands to let through besides the defaults."),
  }).prefault({}),
  records: z
    .string()
    .regex(insideRepo, "Give a folder inside the work tree, from its root")
    .default("docs/agent-records")
    .describe("The folder for the record of each run."),
  publish: z.enum(["ask", "draft"]).default("ask").describe("draft opens a queued draft PR without asking."),
  ...runDefaultKeys,
  limits: z
    .record(name, z.union([limit, z.record(name, limit)]))
    .default({})
    .describe("A pattern's limit, or the max of some of its steps."),
  mcp: z
    .record(z.string().min(1), z.array(z.string()))
    .default({})
    .describe("For each MCP server, the roles that may use it."),
  triage: triageSchema.prefault({}).describe("What triage reads, and what it may apply without a person."),
  devcontainer: z.boolean().default(false).describe("Set a Codespace up through a postCreate hook."),
  actions: z.boolean().default(false).describe("Write the GitHub Actions workflow."),
  package: z
    .string()
    .regex(pathOrUrl, NO_PACKAGE)
    // Actions evaluates an expression even inside a quoted value.
    .refine((spec) => !spec.includes("${{"), NO_PACKAGE)
    .optional()
    .describe("The tarball or git URL that the hook and the workflow install."),
});

export type Config = z.infer<typeof configSchema>;

// No key here changes a generated file, which would then differ from a teammate's. None grants a permission.
export const personalSchema = mapping({
  language: z.enum(LANGUAGES).optional(),
  model: text.optional(),
  ...runDefaultKeys,
  maxTokens: z.int().min(1).optional(),
  /** After how many seconds of waiting the terminal's bell calls the person back. */
  bell: z.union([z.boolean(), z.number().min(0)]).optional(),
});

export type PersonalConfig = z.infer<typeof personalSchema>;

export function personalConfigFile(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "agent-patterns", "config.yaml");
}

/** The person's own defaults, for every repo. A flag and the repo's config both beat them. */
export function readPersonalConfig(): PersonalConfig {
  const file = personalConfigFile();
  return parseYaml(file, readText(file, file) ?? "", personalSchema, { dropNulls: true }).value;
}

/** Whether Copilot has been given a model in its own way, which beats the personal one. `passed` are its flags. */
export function isModelGiven(passed: readonly string[]): boolean {
  return Boolean(process.env.COPILOT_MODEL) || hasFlag(passed, "--model");
}

/** The model with which Copilot's own interface is opened. */
export function leadModel(model: string | undefined, passed: readonly string[]): string | undefined {
  return model ?? (isModelGiven(passed) ? undefined : readPersonalConfig().model);
}
