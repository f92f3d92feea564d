import { parseArgs } from "node:util";

export interface Flags {
  operands: string[];
  /** The long names of all flags given, unknown ones included. */
  names: string[];
  /** Whether gh will see `--help` as a flag. Straight after a flag that we do not know, it may be a value. */
  asksForHelp: boolean;
  isOn(name: string): boolean;
  all(name: string): string[];
  last(name: string): string | undefined;
}

/** Reads flags as gh does. Each spec is `name` or `name,n`, and ends in `=` if the flag takes a value. */
export function readFlags(args: string[], specs: readonly string[]): Flags {
  const options = Object.fromEntries(
    specs.map((spec) => {
      const [name, short] = spec.replace("=", "").split(",");
      return [name, { type: spec.endsWith("=") ? "string" : "boolean", ...(short && { short }) }];
    }),
  );
  // Strict parsing would refuse a value that starts with a dash, such as a body that is a list.
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });
  const given = tokens.flatMap((token) => {
    if (token.kind !== "option") return [];
    const isGlued = token.inlineValue && !token.rawName.startsWith("--");
    return { name: token.name, value: (isGlued ? token.value.replace(/^=/, "") : token.value) ?? "" };
  });
  const all = (name: string): string[] =>
    given.filter((flag) => flag.name === name).map(({ value }) => value);
  const isOn = (name: string): boolean => !/^(0|f|false)$/i.test(all(name).at(-1) ?? "false");
  const mayBeValue = tokens.some(
    (token) =>
      token.kind === "option" &&
      !Object.hasOwn(options, token.name) &&
      !token.inlineValue &&
      args[token.index + 1] === "--help",
  );
  return {
    operands: positionals,
    names: given.map(({ name }) => name),
    asksForHelp: isOn("help") && !mayBeValue,
    isOn,
    all,
    last: (name) => all(name).at(-1),
  };
}
