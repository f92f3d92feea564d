import * as z from "zod";
import { asListed, suggest } from "./spelling.ts";

export type KeyPath = readonly PropertyKey[];

/** A mistake in parsed data. Whoever has the file's text turns the path into a line. */
export interface SchemaError {
  path: KeyPath;
  message: string;
  fix: string;
  /** The value, where only one meaning fits what was written. */
  meant?: unknown;
}

/** A mapping that refuses unknown keys, and names the known key that was probably meant. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? suggest(issue.keys[0] ?? "", Object.keys(shape)) : undefined,
  });
}

/** One value, or a list of them. */
export function oneOrMany<Item extends z.ZodType>(item: Item): z.ZodUnion<[Item, z.ZodArray<Item>]> {
  return z.union([item, z.array(item).min(1)]);
}

type Checked<Value> = { value: Value; errors?: undefined } | { errors: SchemaError[] };

export function check<Value>(schema: z.ZodType<Value>, data: unknown): Checked<Value> {
  // Compiling a schema costs more than it saves on a file that is read once.
  const result = schema.safeParse(data, { reportInput: true, jitless: true });
  return result.success ? { value: result.data } : { errors: result.error.issues.map(explain) };
}

/** As `check`, for a file that a person wrote. `EN` is read as `en`, and `"5"` as 5. It corrects `data` in place. */
export function checkAsMeant<Value>(schema: z.ZodType<Value>, data: unknown): Checked<Value> {
  const result = check(schema, data);
  const slips = result.errors?.filter(({ path, meant }) => meant !== undefined && path.length > 0) ?? [];
  for (const { path, meant } of slips) {
    const parent = path.slice(0, -1).reduce((node, key) => Reflect.get(node, key), data as object);
    Reflect.set(parent, path.at(-1) ?? "", meant);
  }
  return slips.length > 0 ? checkAsMeant(schema, data) : result;
}

function unquoted(value: unknown, types: string[]): number | boolean | undefined {
  const text = typeof value === "string" ? value.trim().toLowerCase() : "";
  if (/^(true|false)$/.test(text) && types.includes("boolean")) return text === "true";
  const takesNumber = types.includes("number") || types.includes("int");
  return takesNumber && /^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

const KINDS: Record<string, string> = {
  object: "a mapping of keys to values",
  record: "a mapping of keys to values",
  array: "a list",
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
};

function explain(issue: z.core.$ZodIssue): SchemaError {
  const { path, message: fix } = issue;
  const subject = path.length > 0 ? `"${path.join(".")}"` : "The top level";
  const wrongType = (types: string[]): SchemaError => {
    const kinds = types.map((type) => KINDS[type] ?? type).join(", or ");
    if (issue.input === undefined)
      return { path, message: `${subject} is missing.`, fix: `Add it, as ${kinds}.` };
    const meant = unquoted(issue.input, types);
    return { path, message: `${subject} has the wrong type.`, fix: `Write ${kinds}.`, meant };
  };
  switch (issue.code) {
    case "unrecognized_keys":
      return { path: [...path, ...issue.keys.slice(0, 1)], message: `Unknown key "${issue.keys[0]}".`, fix };
    case "invalid_type":
      return wrongType([issue.expected]);
    case "invalid_value": {
      const [given, known] = [String(issue.input), issue.values.map(String)];
      const message = `${subject} cannot be ${JSON.stringify(issue.input)}.`;
      const meant = issue.values.find((value) => value === asListed(given, known));
      return { path, message, fix: suggest(given, known), meant };
    }
    case "invalid_key":
      return { path, message: `${subject} is not a valid key.`, fix: issue.issues[0]?.message ?? fix };
    case "invalid_union": {
      // The branch whose type matched has the useful complaint.
      const isOtherType = (inner: z.core.$ZodIssue): inner is z.core.$ZodIssueInvalidType =>
        inner.code === "invalid_type" && inner.path.length === 0;
      const [inner] = issue.errors.find((branch) => !branch.some(isOtherType)) ?? [];
      if (inner) return explain({ ...inner, path: [...path, ...inner.path] });
      const types = issue.errors.flatMap((branch) => branch.find(isOtherType)?.expected ?? []);
      if (types.length > 0) return wrongType(types);
    }
  }
  return { path, message: `${subject} is not valid.`, fix: fix.replace(/\.?$/, ".") };
}

export function mistake(path: KeyPath, message: string, fix: string): SchemaError[] {
  return [{ path, message, fix }];
}

/** A name that is not among the `known` ones, in any letter case. */
export function unknownName(what: string, name: string, known: string[], at: KeyPath): SchemaError[] {
  if (known.includes(asListed(name, known))) return [];
  return mistake(at, `Unknown ${what} "${name}".`, suggest(name, known));
}
