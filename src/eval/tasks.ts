import * as z from "zod";
import { isAncestor } from "../git/branches.ts";
import { resolveCommit } from "../git/git.ts";
import { hasObject } from "../git/trees.ts";
import { errorMessage, FileError, type Problem } from "../platform/errors.ts";
import { check } from "../platform/schema.ts";
import { normalize, oneLine } from "../platform/text.ts";

const name = z.string().trim().min(1, "Give some text");
const taskLine = z.object({
  id: name,
  base: name,
  request: name.max(200_000, "Keep it to 200,000 characters"),
  /** The hidden tests: paths, whose contents are those in `commit`. */
  tests: z.array(name).min(1, "Name at least one test file"),
  commit: name.optional(),
});

/** A past change to make again. `base` and `commit` are whole commit ids. */
export type EvalTask = Required<z.infer<typeof taskLine>>;
type Fault = Pick<Problem, "message" | "fix">;

/** Reads one task a line. Blank lines and keys of the person's own are passed over. */
export function parseTasks(root: string, file: string, text: string): EvalTask[] {
  const tasks: EvalTask[] = [];
  const problems: Problem[] = [];
  for (const [index, line] of normalize(text).split("\n").entries()) {
    if (line.trim() === "") continue;
    const read = parseTask(root, line, tasks);
    if ("fix" in read) problems.push({ file, line: index + 1, ...read });
    else tasks.push(read);
  }
  if (problems.length > 0) throw new FileError("invalid-tasks", problems);
  return tasks;
}

function parseTask(root: string, line: string, earlier: readonly EvalTask[]): EvalTask | Fault {
  let data: unknown;
  try {
    data = JSON.parse(line);
  } catch (error) {
    const fix = "Write each task as one object on one line, with \\n for a line break in its request.";
    return { message: `This line is not JSON: ${oneLine(errorMessage(error))}.`, fix };
  }
  const checked = check(taskLine, data);
  if (checked.errors) return checked.errors[0] as Fault;

  const given = checked.value;
  const [base, commit] = [given.base, given.commit ?? given.id].map((ref) => resolveCommit(root, ref));
  if (!base) return noCommit(given.base);
  if (!commit && given.commit) return noCommit(given.commit);
  const noTests = `The id "${given.id}" is not a commit, so there is nowhere to take the tests from.`;
  if (!commit)
    return { message: noTests, fix: 'Add "commit", naming the commit that has the tests and passes them.' };
  if (isAncestor(root, commit, base))
    return { message: '"base" already holds the change.', fix: "Name a commit from before it." };

  const tests = given.tests.map((path) => path.replace(/^\.\//, "").replace(/\/+$/, ""));
  const missing = tests.find((path) => ![commit, base].some((each) => hasObject(root, `${each}:${path}`)));
  const fix = "Give each test's path from the repository's root.";
  if (missing !== undefined) return { message: `There is no "${missing}" in the task's commit.`, fix };
  if (earlier.some(({ id }) => id === given.id))
    return { message: `An earlier task has the id "${given.id}".`, fix: "Remove one, or rename it." };
  return { id: given.id, base, request: normalize(given.request), tests, commit };
}

function noCommit(ref: string): Fault {
  const fix = "Use the repository that the tasks came from. In a shallow clone, run `git fetch --unshallow`.";
  return { message: `This repository has no commit "${ref}".`, fix };
}
