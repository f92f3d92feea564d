import * as z from "zod";
import { mapping } from "../platform/shape.ts";

const command = z
  .string()
  .trim()
  .min(1)
  .refine(
    (entry) => entry !== "gh" && entry.split(/\s+/).every((word) => /^\w[\w.:/@-]*$/.test(word)),
    "Give the first words of one command, such as `label create`, with no flag or wildcard",
  );

/** The keys of config.yaml that are about the guard. */
export const guardKeys = {
  guard: z
    .enum(["run", "always"])
    .default("run")
    .describe("always also guards a plain `copilot` that uses none of these teams."),
  gh: mapping({
    allow: z.array(command).default([]).describe("gh commands to let through besides the defaults."),
  }).prefault({}),
};
