import type { Argument, Command, Option } from "commander";

const HEAD = `# Commands

This page is generated from the CLI, where \`--help\` adds examples. Every command takes \`-C <dir>\`, and one that reports takes [\`--json\`](scripting.md). A flag is described where it first appears.
`;

/** docs/commands.md, from the CLI's own definitions. */
export function commandReference(program: Command): string {
  const described = new Set<string>();
  const entry = (command: Command, path: string[]): string[] => {
    const operands = command.registeredArguments.map(operand);
    const options = command.options.filter(({ long }) => long !== "--json");
    const known = options.filter((option) => described.has(identity(option)));
    const flags = options.filter((option) => !known.includes(option)).map(flagLine);
    for (const option of options) described.add(identity(option));
    const text = command.summary() || command.description();
    return [
      `**\`${[...path, ...operands].join(" ")}\`** ${text}.${known.length > 0 ? ` Takes ${known.map(({ long }) => `\`${long}\``).join(", ")}.` : ""}`,
      ...(flags.length > 0 ? [flags.join("\n")] : []),
      ...visible(command).flatMap((each) => entry(each, [...path, each.name()])),
    ];
  };
  const groups = [...new Set(visible(program).map((command) => command.helpGroup()))];
  const sections = groups.flatMap((group) => [
    `## ${group.replace(/:$/, "")}`,
    ...visible(program)
      .filter((command) => command.helpGroup() === group)
      .flatMap((command) => entry(command, [command.name()])),
  ]);
  return `${HEAD}\n${sections.join("\n\n")}\n`;
}

function operand(argument: Argument): string {
  const name = argument.argChoices?.join("|") ?? argument.name() + (argument.variadic ? "..." : "");
  return argument.required ? `<${name}>` : `[${name}]`;
}

function identity({ flags, description }: Option): string {
  return flags + description;
}

function flagLine({ flags, long, description, argChoices }: Option): string {
  return `- \`${argChoices ? `${long} ${argChoices.join("|")}` : flags}\` ${description}`;
}

function visible(command: Command): Command[] {
  return command
    .createHelp()
    .visibleCommands(command)
    .filter((each) => each.name() !== "help");
}
