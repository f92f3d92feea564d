// A small project whose checks are shell scripts, and so cost next to nothing.
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { installed, sandbox } from "./sandbox.ts";
import { CONFIG } from "./scaffold.ts";
import { bash, choose, GOOD, team } from "./script.ts";

export const SOLO = ["run", "solo", "Fix add", "--yolo"];
export const BUILD = ["run", "code_generation", "Fix add", "--yolo"];
export const PASS = choose("pass", GOOD);
export const REVISE = choose("revise", GOOD);
export const FIX = "echo 'echo $(($1 + $2))' > add.sh";
export const FAILING_TEST = {
  "test/sum.sh": '[ "$(sh add.sh 2 3)" = 5 ] || { echo "FAIL: sum"; exit 1; }\n',
};

const FILES = {
  // Right only when one of the numbers is 0.
  "add.sh": "echo $(($1 - $2))\n",
  "test/zero.sh": '[ "$(sh add.sh 2 0)" = 2 ]\n',
  "check.sh": 'echo "$PWD" >> "$HOME/checks.log"\nfor test in test/*.sh; do sh "$test" || exit 1; done\n',
  ".gitignore": ".env\n*.log\ndeps/\nnode_modules/\n",
};

/** A pushed project. `config` is added to config.yaml, and `box.checkRuns()` lists where the check has run. */
export async function project({ files = {}, config = "verify: sh check.sh", isConfined } = {}) {
  const box = await installed({ isConfined });
  for (const [path, text] of Object.entries({ ...FILES, ...files })) box.write(path, text);
  box.edit(CONFIG, (text) => `${text}${config}\n`);
  box.commit("project");
  box.git("push", "-q");
  const log = join(box.home, "checks.log");
  return Object.assign(box, { checkRuns: () => (box.exists(log) ? box.read(log).trim().split("\n") : []) });
}

/** A pushed project with a failing `make test`, which never saw `init`. */
export function plainProject() {
  const box = sandbox();
  const files = { ...FILES, ...FAILING_TEST, Makefile: "test:\n\t@sh check.sh\n.PHONY: test\n" };
  for (const [path, text] of Object.entries(files)) box.write(path, text);
  box.commit("project");
  box.git("push", "-q");
  return box;
}

/** An author's turn that runs one command. */
export const does = (command, report = "Done.") => [bash(command), report];

/** Scripts a developer who runs these commands, one in each round, and a reviewer who always passes. */
export const developer = (box, ...commands) =>
  box.model(team({ developer: commands.map((command) => does(command)), reviewer: [PASS] }));

/** Scripts a developer who runs `command`, while the person does `act` in the same turn. */
export function meanwhile(box, command, act) {
  const report = () => {
    act();
    return "Done.";
  };
  return box.model(team({ developer: [[bash(command), report], "No more."], reviewer: [PASS] }));
}

export const pathsOf = ({ files }) => files.map(({ path }) => path);

/** Every file below the folder, with its mode and bytes. Git's folder and the records are left out. */
export function filesIn(folder, below = "") {
  const entries = readdirSync(join(folder, below), { withFileTypes: true }).flatMap((entry) => {
    const [path, file] = [join(below, entry.name), join(folder, below, entry.name)];
    if (path === ".git" || path === "docs") return [];
    if (entry.isDirectory()) return Object.entries(filesIn(folder, path));
    const text = entry.isSymbolicLink() ? `-> ${readlinkSync(file)}` : readFileSync(file, "latin1");
    return [[path, `${(lstatSync(file).mode & 0o777).toString(8)} ${text}`]];
  });
  return Object.fromEntries(entries);
}

export const codesOf = ({ concerns }) => concerns.map(({ code }) => code);

/** Every path in any commit that a push of the run's work would send. */
export const publishedPaths = (box, { work }) =>
  [...new Set(box.git("log", "--format=", "--name-only", `origin/main..${work.commit}`).split("\n"))]
    .filter(Boolean)
    .sort();
