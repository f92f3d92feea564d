// How a command is declared. Each flag is written once, and its type follows from that.

import { Argument, type Command, Option } from "commander";
import type { AgentHost } from "../copilot/host.ts";
import { compact, toArray } from "../platform/collections.ts";
import { notBlank } from "./flags.ts";
import { print, printJson } from "./output.ts";

/** Its help, with its parser or its choices. A flag that takes a value and has neither takes any text. */
type Flag =
  string | readonly [help: string, value: ((text: string, earlier: never) => unknown) | readonly string[]];
/** By spelling, such as `--max-turns <n>`. Any other key is a heading for the flags after it. */
export type Flags = Record<string, Flag>;

type Camel<Name> = Name extends `${infer A}-${infer B}` ? `${A}${Capitalize<Camel<B>>}` : Name & string;
type NameOf<Key> = Key extends `${infer Flag} <${string}`
  ? NameOf<Flag>
  : Key extends `--no-${infer Name}` | `--${infer Name}`
    ? Camel<Name extends `no-${string}` ? never : Name>
    : never;
type ValueOf<Key, Spec> = Spec extends readonly [string, (...args: never[]) => infer Value]
  ? Value
  : Spec extends readonly [string, readonly (infer Choice)[]]
    ? Choice
    : Key extends `${string}>`
      ? string
      : boolean;

export interface Context {
  /** The folder to work in: `-C`, or the current one. */
  dir: string;
  json?: boolean;
  /** The words after `--`. */
  passed: string[];
  host: AgentHost;
  parser: Command;
}

export type Options<Own> = Context & { -readonly [Key in keyof Own as NameOf<Key>]?: ValueOf<Key, Own[Key]> };

/** `json` is printed under `--json`, and otherwise `text`. Lines of it that are false are left out. */
export type Result = { json?: unknown; text?: string | (string | false | undefined)[]; exitCode?: number };

export type Handled = Result | undefined | Promise<Result | undefined>;

export interface CommandSpec<Own extends Flags = Flags> {
  /** Its name and operands, such as `check [ref]`. One with no summary is hidden. */
  name: string;
  summary?: string;
  details?: string;
  usage?: string;
  /** The help of each operand, or its choices. */
  operands?: (string | string[])[];
  flags?: Own;
  /** It reports nothing that `--json` could print. */
  isPlain?: boolean;
  examples?: string[];
  commands?: CommandSpec[];
  /** Says what is wrong with the operands, in place of commander's count of them. */
  objection?(options: Options<Own>, operands: string[]): string | false | undefined;
  /** For what only commander can say. */
  configure?(parser: Command): unknown;
  run?(options: Options<Own>, operands: string[]): Handled;
}

export function command<const Own extends Flags>(spec: CommandSpec<Own>): CommandSpec {
  return spec as unknown as CommandSpec;
}

export function declare(parent: Command, spec: CommandSpec, given: Pick<Context, "passed" | "host">): void {
  const [name = "", ...operands] = spec.name.split(" ");
  const { summary = "", details = summary, flags, examples = [], objection, run } = spec;
  const isDefault = name === "list" && parent.name() === "review";
  const parser = parent.command(name, { hidden: !summary, isDefault });
  parser.summary(summary).description(details).addHelpText("after", examplesText(examples));
  if (spec.usage) parser.usage(spec.usage);
  for (const [index, word] of operands.entries()) {
    const help = spec.operands?.[index];
    parser.addArgument(Array.isArray(help) ? new Argument(word).choices(help) : new Argument(word, help));
  }
  if (run && !spec.isPlain) parser.option("--json", "print JSON");
  for (const [spelling, flag] of Object.entries(flags ?? {})) {
    const [help, value = spelling.endsWith(">") && notBlank] = typeof flag === "string" ? [flag] : flag;
    const option = spelling.startsWith("-") && new Option(spelling, help);
    if (!option) parser.optionsGroup(spelling);
    else if (typeof value === "function") parser.addOption(option.argParser(value as typeof notBlank));
    else parser.addOption(value ? option.choices(value) : option);
  }
  for (const each of spec.commands ?? []) declare(parser, each, given);
  spec.configure?.(parser);
  const read = (): [Options<Flags>, string[]] => {
    const { C: dir = ".", ...own } = reveal(parser.optsWithGlobals());
    return [{ ...own, ...given, dir, parser }, reveal(parser.args)];
  };
  if (objection)
    parser.allowExcessArguments().hook("preAction", () => {
      const fault = objection(...read());
      if (fault) parser.error(`error: ${fault}`);
    });
  if (run) parser.action(async () => present((await run(...read())) ?? {}, parser.optsWithGlobals()));
}

export function present({ json, text, exitCode }: Result, options: { json?: boolean }): void {
  const lines = compact(toArray(text));
  if (options.json && json !== undefined) printJson(json);
  else if (lines.length > 0) print(lines.join("\n"));
  if (exitCode) process.exitCode = exitCode;
}

export function examplesText(lines: string[]): string {
  return lines.length > 0 ? `\nExample:\n${lines.map((line) => `  agent-patterns ${line}`).join("\n")}` : "";
}

// No argument can hold a NUL, so it safely hides a leading dash from commander.
const HIDDEN = "\0";

/** Keeps a sentence that starts with a dash from passing for a flag. */
export function hideText(word: string): string {
  return /^-[^=]*\s/.test(word) ? HIDDEN + word : word;
}

function reveal<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_, it) => (typeof it === "string" ? it.replace(HIDDEN, "") : it));
}
