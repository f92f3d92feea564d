import {
  API_FLAGS,
  allowedWords,
  FLAG_RULES,
  GROUPS,
  MUTATION,
  READS,
  withoutSynonyms,
} from "../../guard/gh-commands.ts";
import { readText } from "../../platform/files.ts";
import { type Flags, readFlags } from "./flags.ts";

export type Ruling = { kind: "pass" } | { kind: "queue"; flags: Flags } | { kind: "refuse"; command: string };

const COMMON_FLAGS = ["repo,R=", "help"];
const PASS: Ruling = { kind: "pass" };

/** What the guard does with a gh command whose aliases have been expanded. `allow` is the config's `gh.allow`. */
export function ruleOn(args: string[], allow: readonly string[] = []): Ruling {
  const words = commandWords(args);
  const [group] = words;
  if (group === undefined && /^(|--help|-h|--version)$/.test(args.join(" "))) return PASS;
  const startsWith = (start: string[]): boolean => start.every((word, place) => words[place] === word);
  const command = words.slice(0, group === "api" ? 1 : 2).join(" ");
  const rule = Object.hasOwn(FLAG_RULES, command) ? FLAG_RULES[command] : undefined;
  const specs = [...COMMON_FLAGS, ...(group === "api" ? API_FLAGS : (rule?.flags ?? []))];
  const flags = readFlags(args, specs);

  const isBuiltIn = group !== undefined && GROUPS.includes(group);
  if (isBuiltIn && (args.length === 1 || flags.asksForHelp)) return PASS;
  if (command === "pr create" && flags.isOn("draft")) return { kind: "queue", flags };
  const isAllowed =
    allow.map(allowedWords).some(startsWith) ||
    (group === "api" && !isApiWrite(flags)) ||
    (rule && (!rule.needs || flags.isOn(rule.needs)) && !rule.never?.some(flags.isOn)) ||
    readCommands().some(startsWith);
  return isAllowed ? PASS : { kind: "refuse", command: command || (args[0] ?? "") };
}

function readCommands(): string[][] {
  return Object.entries(READS).flatMap(([group, verbs]) =>
    verbs.length === 0 ? [[group]] : verbs.map((verb) => [group, ...verb.split(" ")]),
  );
}

/** The words before the first flag. After an unknown flag there is no telling a command from a value. */
function commandWords([word, ...rest]: string[], found: string[] = []): string[] {
  if (word === "-R" || word === "--repo") return commandWords(rest.slice(1), found);
  if (word && /^(-R|--repo=)/.test(word)) return commandWords(rest, found);
  return word && !/^-| /.test(word) ? commandWords(rest, [...found, word]) : withoutSynonyms(found);
}

function isApiWrite(flags: Flags): boolean {
  const fields = [...flags.all("field"), ...flags.all("raw-field")];
  const input = flags.last("input");
  if (!/(^|\/)graphql$/.test(flags.operands[1] ?? "")) {
    // gh turns to POST as soon as there is something to send.
    const method = flags.last("method") ?? (fields.length > 0 || input !== undefined ? "POST" : "GET");
    return !/^(GET|HEAD)$/i.test(method);
  }
  const queries = fields.filter((field) => field.startsWith("query=")).map((field) => field.slice(6));
  return [...queries, ...(input === undefined ? [] : [`@${input}`])].some((query) => {
    // Reading standard input would take it from gh, so a query from there counts as a write.
    if (query === "@-") return true;
    const text = query.startsWith("@") ? (readText(query.slice(1)) ?? "") : query;
    return new RegExp(MUTATION).test(text.replace(/[\r\n]|\\[nrt]/g, " "));
  });
}
