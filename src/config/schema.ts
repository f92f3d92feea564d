import * as z from "zod";
import { BRANCH_RULE, isBranchPattern } from "../git/branch-pattern.ts";
import { LIMITS } from "../patterns/limits.ts";
import { name } from "../patterns/schema.ts";
import { mapping, oneOrMany } from "../platform/shape.ts";
import { LANGUAGES } from "../platform/templates.ts";
import { guardKeys } from "./guard.ts";
import { triageSchema } from "./triage.ts";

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
export const runDefaultKeys = {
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
    .union([z.string().trim().min(1), z.array(z.string().trim().min(1))])
    .optional()
    .describe("The checks. By default they are detected."),
  setup: oneOrMany(z.string().trim().min(1))
    .optional()
    .describe("Commands that make a fresh checkout able to run its checks."),
  copy: oneOrMany(z.string().regex(insideRepo, "Give a path inside the work tree, from its root"))
    .optional()
    .describe("Ignored files that a checkout needs. Never committed."),
  tests: oneOrMany(z.string().trim().min(1)).optional().describe("Globs that say which files are tests."),
  protect: oneOrMany(z.string().trim().min(1)).optional().describe("Globs that a team may not change."),
  allowSecrets: oneOrMany(z.string().trim().min(1))
    .optional()
    .describe("Globs for fixtures with made-up keys."),
  ...guardKeys,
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
