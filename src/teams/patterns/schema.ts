import * as z from "zod";
import { mapping, oneOrMany } from "../../platform/schema.ts";

/** Far above real use, and low enough that a mistake is refused at once. */
export const LIMITS = {
  roles: 50,
  steps: 200,
  /** Of `each` within `each`, and of `use` within `use`. */
  nesting: 8,
  max: 1000,
  triggers: 100,
  promptCharacters: 25_000,
  tasks: 200,
} as const;

export const TOOL_ALIASES = ["read", "search", "edit", "execute", "web", "todo", "agent", "ask_user"];

// Names become file names, agent names and parts of a turn's key.
export const name = z
  .string()
  .regex(/^\p{L}[\p{L}\p{N}_-]{0,47}$/u, "Start with a letter, and use up to 48 letters, digits, _ and -");

const sentence = z.string().trim().min(1).max(500);
const description = z.union([sentence, mapping({ en: sentence, ko: sentence.optional() })]);

const role = mapping({
  description: description
    .optional()
    .describe("One line for the team table. By default the prompt's first sentence."),
  tools: z
    .array(z.string())
    .describe(
      `What the role may use: ${TOOL_ALIASES.join(", ")}, or an MCP server's tools as server/* or server/tool.`,
    ),
  model: z.string().min(1).optional().describe("The model for this role. By default the run's."),
  shell: z
    .boolean()
    .optional()
    .describe("Whether a role that only reads gets a shell in a delegated run. Judges and planners do."),
  keepsTests: z
    .boolean()
    .optional()
    .describe("Its edits to tests that the team wrote earlier are taken back."),
  rubric: z
    .record(name, z.number().min(0).max(10))
    .optional()
    .describe("The least score, out of 10, that each criterion needs for a pass."),
});

const stepFields = {
  ask: oneOrMany(name)
    .optional()
    .describe("The role that speaks, by default the step's name. A list runs side by side."),
  returns: z
    .enum(["tasks", "pattern"])
    .optional()
    .describe("tasks: a plan for `each`. pattern: the name of an installed pattern, which then runs."),
  each: name
    .optional()
    .describe("The step whose tasks the nested `steps` run for, or diff for the parts of a diff."),
  use: name.optional().describe("Another pattern to run."),
  run: oneOrMany(z.string().min(1))
    .optional()
    .describe("A command to run once: a shell line, or a list of arguments."),
  idempotent: z.boolean().optional().describe("The `run` command is safe to repeat under the same key."),
  verify: z
    .boolean()
    .optional()
    .describe("Run the verify commands first, and show their output and the diff."),
  next: z
    .union([name, z.record(name, name)])
    .optional()
    .describe("A step, done or unresolved, or a map from choice to one of those. By default the step below."),
  max: z.int().min(1).max(LIMITS.max).optional().describe("How often the step may be entered."),
  else: name.optional().describe("Where to go once `max` is reached. By default unresolved."),
};

export type StepSpec = z.infer<z.ZodObject<typeof stepFields>> & { steps?: StepSpecs };
export type StepSpecs = Record<string, StepSpec | null>;

const steps: z.ZodType<StepSpecs> = z.lazy(() =>
  z.record(name, mapping({ ...stepFields, steps: steps.optional() }).nullable()),
);

/** The shape of pattern.yaml. References and loops are the business of check.ts. */
export const patternSchema = mapping({
  name: name.describe("The same as the pattern's folder."),
  description: description.describe("What the team is for, in one line."),
  triggers: z
    .array(z.string().trim().min(1).max(100))
    .max(LIMITS.triggers)
    .optional()
    .describe("Phrases that route a request to this pattern."),
  preferred: z.boolean().optional().describe("The router's default for a change."),
  roles: z.record(name, role).optional().describe("Each role's prompt is <role>.md beside this file."),
  steps: steps.describe("The flow. It starts at the first step."),
  history: z
    .enum(["latest", "full"])
    .optional()
    .describe("What a role is shown: each step's latest turn (the default), or every turn."),
  answer: oneOrMany(name).optional().describe("The roles whose latest turn is the team's answer."),
  finally: name
    .optional()
    .describe("A role that speaks once at the end, whatever the outcome: scribe, or one of `roles`."),
});

export type PatternSpec = z.infer<typeof patternSchema>;
export type RoleSpec = z.infer<typeof role>;
export type Description = z.infer<typeof description>;
