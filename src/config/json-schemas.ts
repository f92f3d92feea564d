import * as z from "zod";
import { patternSchema } from "../patterns/schema.ts";
import { formatCompactJson } from "../platform/json.ts";
import { configSchema } from "./schema.ts";

export const PATTERN_SCHEMA_FILE = "pattern.schema.json";

/** The JSON Schemas from which editors complete pattern.yaml and config.yaml, as text by file name. */
export function jsonSchemas(): Map<string, string> {
  return new Map([
    [PATTERN_SCHEMA_FILE, jsonSchema("An agent-patterns pattern", patternSchema)],
    ["config.schema.json", jsonSchema("The agent-patterns config", configSchema)],
  ]);
}

function jsonSchema(title: string, schema: z.ZodType): string {
  // Draft 7 is what YAML editors know best. As input, a key with a default is optional.
  const json = z.toJSONSchema(schema, {
    target: "draft-7",
    io: "input",
    override({ jsonSchema: node }) {
      // A key is always text. The object is copied because values share it.
      if (typeof node.propertyNames === "object")
        node.propertyNames = { ...node.propertyNames, type: undefined };
    },
  });
  return `${formatCompactJson({ title, ...json })}\n`;
}
