import type { Command, Option } from "commander";
import { findRepo, type Repo } from "../../git/repo.ts";
import { runIds } from "../../journal/store.ts";
import { patternFolders } from "../../patterns/source.ts";
import { template } from "../../platform/templates.ts";
import { openQueue } from "../../queue/queue.ts";
import { matching } from "../../queue/select.ts";
import type { State } from "../../queue/words.ts";
import type { Context } from "../arguments.ts";
import { print } from "../output.ts";

const MOST_RUNS = 30;
const STATES_TAKEN: Record<string, State[]> = {
  undo: ["applied", "approved", "dismissed"],
  requeue: ["invalidated", "pending"],
};

export function completionScript(_: Context, [shell]: string[]): void {
  print(template(`completion/${shell}`).trimEnd());
}

/** What a shell offers for the last of the words after `--`, read from the CLI's own definitions. */
export function complete(program: Command, { passed }: Context): void {
  const typed = passed.at(-1) ?? "";
  // What follows a `--` belongs to another program.
  if (passed.slice(0, -1).includes("--")) return;
  // A name is data from the repo, and bash would put it on the command line as it is.
  const isPlain = (word: string): boolean => /^[\p{L}\p{N}_-]+$/u.test(word);
  const offered = candidates(program, passed.slice(0, -1), typed);
  for (const word of new Set(offered)) if (word.startsWith(typed) && isPlain(word)) print(word);
}

function candidates(program: Command, words: string[], typed: string): string[] {
  let [command, dir, operands] = [program, ".", 0];
  let awaited: Option | undefined;
  for (const word of words) {
    const below = operands === 0 && command.commands.find((each) => each.name() === word);
    if (awaited) {
      if (awaited.short === "-C") dir = word;
      awaited = undefined;
    } else if (word.startsWith("-"))
      awaited = optionsOf(command).find(
        ({ long, short, required }) => required && [long, short].includes(word),
      );
    else if (below) command = below;
    else operands++;
  }

  if (awaited) return awaited.argChoices ?? (/--patterns|<pattern>/.test(awaited.flags) ? patterns(dir) : []);
  if (typed.startsWith("-")) return optionsOf(command).flatMap(({ long, short }) => long ?? short ?? []);
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[operands] ?? (last?.variadic ? last : undefined);
  if (!argument)
    return command
      .createHelp()
      .visibleCommands(command)
      .map((each) => each.name());
  if (argument.name() === "pattern") return patterns(dir);
  const repo = argument.name() === "id" && findRepo(dir);
  return repo ? idsIn(repo, command) : (argument.argChoices ?? []);
}

function optionsOf(command: Command): Option[] {
  const help = command.createHelp();
  const inherited = command.parent ? optionsOf(command.parent) : [];
  return [...help.visibleOptions(command), ...inherited];
}

function patterns(dir: string): string[] {
  return [...patternFolders(findRepo(dir)?.root).keys()];
}

function idsIn(repo: Repo, command: Command): string[] {
  if (command.parent?.name() === "review") {
    const states = STATES_TAKEN[command.name()] ?? ["pending"];
    const queue = openQueue(repo);
    return states.flatMap((state) => matching(queue, { state })).map(({ id }) => id);
  }
  // By their ends, as `runs` shows them. All ids of a day begin alike.
  return runIds(repo)
    .slice(0, MOST_RUNS)
    .map((id) => id.slice(-6));
}
