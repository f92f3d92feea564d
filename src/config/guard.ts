import * as z from "zod";
import { mapping } from "../platform/shape.ts";

/** The keys of config.yaml that are about the guard. */
export const guardKeys = {
  guard: z.enum(["run", "always"]).default("run").describe("always also guards a plain `copilot`."),
  gh: mapping({
    allow: z
      .array(z.string().trim().min(1))
      .default([])
      .describe("gh commands to let through besides the defaults."),
  }).prefault({}),
};
