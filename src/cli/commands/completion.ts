import type { Command, Option } from "commander";
import { findRepo, type Repo } from "../../git/git.ts";
import { unique } from "../../platform/collections.ts";
import { template } from "../../platform/templates.ts";
import type { State } from "../../review/events.ts";
import { matching, openQueue } from "../../review/queue.ts";
import { runIds } from "../../runs/store.ts";
import { command } from "../command.ts";
import { patternNames } from "./patterns.ts";

const MAX_RUNS = 30;
const STATES_TAKEN: Record<string, State[]> = {
  undo: ["applied", "approved", "dismissed"],
  requeue: ["invalidated", "pending"],
};

export const completion = command({
  name: "completion <shell>",
  summary: "print the script that makes your shell complete commands, flags, patterns and ids",
  operands: [["bash", "zsh", "fish"]],
  isPlain: true,
  examples: [
    "completion bash >> ~/.bashrc",
    "completion zsh >> ~/.zshrc",
    "completion fish > ~/.config/fish/completions/agent-patterns.fish",
  ],
  run: (_, [shell]) => ({ text: template(`completion/${shell}`).trimEnd() }),
});

// What that script calls: it lists what fits the last of the words after `--`.
export const complete = command({
  name: "complete",
  run({ passed, parser }) {
    const [words, typed = ""] = [passed.slice(0, -1), passed.at(-1)];
    // What follows a `--` belongs to another program.
    const offered = words.includes("--") ? [] : candidates(parser.parent ?? parser, words, typed);
    // A name is data from the repo, and bash would put it on the command line as it is.
    const safe = unique(offered).filter((word) => /^[\p{L}\p{N}_-]+$/u.test(word));
    return { text: safe.filter((word) => word.startsWith(typed)) };
  },
});

function candidates(program: Command, words: string[], typed: string): string[] {
  let [command, dir, operands] = [program, ".", 0];
  let awaited: Option | undefined;
  for (const word of words) {
    const below = operands === 0 && command.commands.find((each) => each.name() === word);
    if (awaited) {
      if (awaited.short === "-C") dir = word;
      awaited = undefined;
    } else if (word.startsWith("-"))
      awaited = listOptions(command).find((each) => each.required && [each.long, each.short].includes(word));
    else if (below) command = below;
    else operands++;
  }

  if (awaited)
    return awaited.argChoices ?? (/--patterns|<pattern>/.test(awaited.flags) ? patternNames(dir) : []);
  if (typed.startsWith("-")) return listOptions(command).flatMap(({ long, short }) => long ?? short ?? []);
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[operands] ?? (last?.variadic ? last : undefined);
  const subcommands = command.createHelp().visibleCommands(command);
  if (!argument) return subcommands.map((each) => each.name());
  if (argument.name() === "pattern") return patternNames(dir);
  const repo = argument.name() === "id" && findRepo(dir);
  return repo ? idsIn(repo, command) : (argument.argChoices ?? []);
}

function listOptions(command: Command): Option[] {
  const help = command.createHelp();
  return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
}

function idsIn(repo: Repo, command: Command): string[] {
  if (command.parent?.name() === "review") {
    const states = STATES_TAKEN[command.name()] ?? ["pending"];
    const queue = openQueue(repo);
    return states.flatMap((state) => matching(queue, { state })).map(({ id }) => id);
  }
  // By their ends, as `runs` shows them. All ids of a day begin alike.
  const latest = runIds(repo).slice(0, MAX_RUNS);
  return latest.map((id) => id.slice(-6));
}
