import { Command } from "commander";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { main } from "../../../src/cli/main.ts";
import { PAGES, READMES, read } from "../../support/manual.ts";
import { scratchFolder } from "../../support/sandbox.ts";

const { action } = Command.prototype;

beforeEach(() => {
  // The parser is the real one. Only what a command would then do is left out.
  vi.spyOn(Command.prototype, "action").mockImplementation(function () {
    return action.call(this, () => {});
  });
  // Should a command run all the same, it finds no repository.
  const cwd = process.cwd();
  process.chdir(scratchFolder());
  return () => process.chdir(cwd);
});
afterEach(() => vi.restoreAllMocks());

const START = /^(?:\$ )?(?:\w+=\S+ )*(?:npx --no (?:-- )?agent-patterns|agent-patterns|\.\/init\.sh) +(.+)/;

async function call(words) {
  let output = "";
  const keep = (text) => {
    output += text;
    return true;
  };
  const spies = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, "write").mockImplementation(keep),
  );
  await main(words);
  for (const spy of spies) spy.mockRestore();
  const failed = Boolean(process.exitCode);
  process.exitCode = undefined;
  return { failed, output };
}

/** The words that name each command, from none for the program itself to `review show`. */
async function commandNames() {
  const parse = vi.spyOn(Command.prototype, "parseAsync");
  await call(["--version"]);
  const below = (command, path) => [
    path,
    ...command.commands.flatMap((each) => below(each, [...path, each.name()])),
  ];
  return below(parse.mock.contexts[0], []);
}

/** What a shell would hand over, up to a comment, a redirection or the next command. A `<placeholder>` is `1`. */
function wordsOf(line) {
  const filled = line.replace(/<\w[^<>]*>/g, "1").replace("../your-repo", ".");
  const words = filled.match(/(?:"(?:\\.|[^"])*"|'[^']*'|\S)+/g);
  const end = words.findIndex((word) => /^(#|\d?[<>]|\\?\||[&;])/.test(word));
  return words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/^(["'])(.*)\1$/, "$2"));
}

/** The arguments of each command in a text. In a sentence, a command's bare name is not a call. */
function commandsIn(text, names) {
  const parts = text.replace(/\\\n/g, "").split(/^ *```.*$/m);
  const among = (lines) => lines.flatMap((line) => START.exec(line.trim())?.[1] ?? []);
  const isName = (line) => names.some((name) => name.join(" ") === line);
  return parts.flatMap((part, index) =>
    index % 2 === 1
      ? among(part.split(/\n|&&/))
      : among([...part.matchAll(/`([^`\n]+)`/g)].map(([, span]) => span)).filter((line) => !isName(line)),
  );
}

async function errorsOf(lines) {
  const errors = [];
  for (const line of lines) {
    const { failed, output } = await call(wordsOf(line));
    if (failed) errors.push(`${line}: ${output.split("\n")[0]}`);
  }
  return errors;
}

test("the CLI accepts every command that the manual shows", async () => {
  const names = await commandNames();
  const lines = [...READMES, ...PAGES].flatMap((page) => commandsIn(read(page), names));
  expect(lines.length).toBeGreaterThan(80);
  expect(await errorsOf(lines)).toEqual([]);
});

test("every command's help has an example, and the CLI accepts it", async () => {
  for (const name of (await commandNames()).filter(
    ([first]) => !["queue-draft", "hook", "complete", "__complete"].includes(first),
  )) {
    const { output } = await call([...name, "--help"]);
    const lines = [...output.matchAll(/^ {2}agent-patterns (.*)/gm)].map(([, line]) => line);
    expect(lines, name.join(" ")).not.toEqual([]);
    expect(await errorsOf(lines)).toEqual([]);
  }
});

test.each([
  ["Run `agent-patterns synk`.", "unknown command"],
  ["| Look | `agent-patterns review shw 3f9a` |", "no command"],
  ['```sh\n./init.sh -C ../repo run solo "Fix it" --yoloo  # typo\n```', "unknown option"],
  ["```console\n$ agent-patterns review export\n```", "missing required argument"],
  ["```sh\ncd repo && agent-patterns eval mine > log\n```", "required option"],
  ["```sh\nagent-patterns run solo Fix it\n```", "too many arguments"],
  ["`npx --no agent-patterns runs --since soon`", "is invalid"],
])("a wrong command is caught: %j", async (text, error) => {
  expect(await errorsOf(commandsIn(text, await commandNames()))).toEqual([expect.stringContaining(error)]);
});
