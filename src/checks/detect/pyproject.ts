import { parse, TomlError } from "smol-toml";
import * as z from "zod";
import { FileError } from "../../platform/errors.ts";

export const PYPROJECT = "pyproject.toml";

// A key of the wrong shape is the package manager's to report.
const table = z.record(z.string(), z.unknown());
const requirements = z.array(z.unknown()).catch([]);
const groups = z.record(z.string(), requirements).catch({});
const poetryGroup = z.object({ optional: z.boolean().catch(false), dependencies: table.catch({}) });

const schema = z.object({
  "build-system": z
    .object({ "build-backend": z.string().catch("") })
    .optional()
    .catch(undefined),
  project: z
    .object({ dependencies: requirements, "optional-dependencies": groups })
    .optional()
    .catch(undefined),
  "dependency-groups": groups,
  tool: z
    .object({
      pytest: table.optional(),
      tox: table.optional(),
      hatch: table.optional(),
      pdm: table.optional(),
      uv: z.object({ "dev-dependencies": requirements, workspace: table.optional() }).optional(),
      poetry: z
        .object({
          dependencies: table.catch({}),
          "dev-dependencies": table.catch({}),
          group: z.record(z.string(), poetryGroup).catch({}),
        })
        .optional(),
    })
    .catch({}),
});

export type Pyproject = z.infer<typeof schema>;

export function parsePyproject(text: string): Pyproject {
  try {
    return schema.parse(parse(text));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new FileError("invalid-file", [
      { file: PYPROJECT, line: error.line, message: "This is not valid TOML.", fix: "Fix the TOML." },
    ]);
  }
}

/** Whether one of these requirements is pytest, or a plugin that brings it. */
export function needsPytest(list: readonly unknown[] = []): boolean {
  return list.some((each) => typeof each === "string" && /^\s*pytest(?![a-z0-9])/i.test(each));
}

/** The name of a group or an extra that has pytest. */
export function groupWithPytest(byName: Record<string, unknown[]> = {}): string | undefined {
  const names = Object.keys(byName).filter((name) => needsPytest(byName[name]));
  return names.find((name) => name === "dev") ?? names.find((name) => /^test/.test(name)) ?? names[0];
}
