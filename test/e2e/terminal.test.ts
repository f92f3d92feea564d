import { expect, test } from "vitest";
import { developer, FIX, plainProject } from "../support/project.ts";
import { sandbox } from "../support/sandbox.ts";
import { shellTerminal, terminal } from "../support/terminal.ts";
import { optionalTool } from "../support/tools.ts";

const PERSONAL = "../home/.config/agent-patterns/config.yaml";

test("a diff is coloured and goes through git's pager at a terminal, and is a plain patch in a pipe", async () => {
  const box = plainProject();
  await developer(box, `${FIX}; printf '\\033]0;title\\007\\n' > escape.txt`);
  await box.cli(["run", "Fix add", "--pr", "--yolo"], { reject: true });
  const paged = box.path("../paged");
  box.git("config", "core.pager", `cat > ${paged}`);

  for (const args of [
    ["runs", "diff"],
    ["review", "show", "--diff"],
  ]) {
    box.write(paged, "");
    await terminal(box, args).waitFor("[exit 0]");
    expect(box.read(paged)).toContain("\u001b[32m+echo $(($1 + $2))");
    expect(box.read(paged)).not.toContain("\u001b]");
  }

  box.write(paged, "");
  const review = terminal(box, ["review"]);
  await review.waitFor("[v]iew diff");
  await review.type("v");
  await expect.poll(() => box.read(paged)).toContain("\u001b[31m-echo $(($1 - $2))");

  for (const pager of ["no-such-pager", "false"]) {
    box.git("config", "core.pager", pager);
    await terminal(box, ["runs", "diff"]).waitFor(/\+echo.*\[exit 0\]/s);
  }
  const { stdout } = await box.cli(["runs", "diff"]);
  expect((await box.spawn("git", ["apply", "--check"], { input: `${stdout}\n` })).exitCode).toBe(0);
});

test.each([
  ["bell: 0", true],
  ["bell: 3600", false],
  ["bell: false", false],
])("with `%s`, whether the end of a run rings the bell is %s", async (config, rings) => {
  const box = plainProject();
  box.write(PERSONAL, config);
  await developer(box, FIX);
  const { waitFor, hasRung } = terminal(box, ["run", "Fix add", "--yolo"]);
  await waitFor("[exit 0]");
  expect(hasRung()).toBe(rings);
});

test("a question rings the bell, and a pipe gets none", async () => {
  const box = plainProject();
  box.write(PERSONAL, "bell: 0");
  await developer(box, FIX);
  const { waitFor, hasRung, close } = terminal(box, ["run", "Fix add", "--plan", "--yolo"]);
  await waitFor("Go ahead?");
  expect(hasRung()).toBe(true);
  close();
  expect((await box.cli(["run", "Fix add", "--yolo"])).all).not.toContain("\u0007");
});

const SHELLS = [
  ["bash", "--norc", 'eval "$(agent-patterns completion bash)"'],
  // As after Homebrew, with a folder of functions that zsh does not trust.
  ["zsh", "-f", 'mkdir -m 777 ~/open; fpath+=~/open; eval "$(agent-patterns completion zsh)"'],
  ["fish", "--no-config", "agent-patterns completion fish | source"],
];

for (const [shell, flag, setUp] of SHELLS) {
  test.skipIf(!optionalTool(shell))(
    `Tab completes a command, a pattern, a flag and a file in ${shell}`,
    async () => {
      const { type, press, waitFor } = shellTerminal(sandbox(), `${shell} ${flag}`);
      await type(`${setUp}; echo ready''2`);
      await waitFor("ready2");
      for (const [typed, whole] of [
        ["agent-patterns sho", "agent-patterns show "],
        ["mage", "show magentic "],
        ["--merm", "magentic --mermaid "],
        ["READ", "--mermaid README.md"],
      ]) {
        press("-l", "--", typed);
        press("Tab");
        await waitFor(whole.trimEnd());
      }
    },
  );
}
