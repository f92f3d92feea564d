import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { readText } from "../platform/files.ts";
import { mapping } from "../platform/shape.ts";
import { hasFlag } from "../platform/shell.ts";
import { LANGUAGES } from "../platform/templates.ts";
import { parseYaml } from "../platform/yaml.ts";
import { runDefaultKeys } from "./schema.ts";

// No key here changes a generated file, which would then differ from a teammate's. None grants a permission.
export const personalSchema = mapping({
  language: z.enum(LANGUAGES).optional(),
  model: z.string().trim().min(1).optional(),
  ...runDefaultKeys,
  maxTokens: z.int().min(1).optional(),
  /** After how many seconds of waiting the terminal's bell calls the person back. */
  bell: z.union([z.boolean(), z.number().min(0)]).optional(),
});

export type PersonalConfig = z.infer<typeof personalSchema>;

export function personalConfigFile(env: NodeJS.ProcessEnv): string {
  return join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), "agent-patterns", "config.yaml");
}

/** The person's own defaults, for every repo. A flag and the repo's config both beat them. */
export function readPersonalConfig(env: NodeJS.ProcessEnv): PersonalConfig {
  const file = personalConfigFile(env);
  return parseYaml(file, readText(file, file) ?? "", personalSchema, { dropNulls: true }).value;
}

/** Whether Copilot has been given a model in its own way, which beats the personal one. `passed` are its flags. */
export function isModelGiven(env: NodeJS.ProcessEnv, passed: readonly string[]): boolean {
  return Boolean(env.COPILOT_MODEL) || hasFlag(passed, "--model");
}

/** The model with which Copilot's own interface is opened. */
export function leadModel(
  { model, passed }: { model?: string; passed: readonly string[] },
  env: NodeJS.ProcessEnv,
): string | undefined {
  return model ?? (isModelGiven(env, passed) ? undefined : readPersonalConfig(env).model);
}
