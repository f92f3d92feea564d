import { baseCommitOf } from "../../git/branches.ts";
import { git } from "../../git/git.ts";
import type { Draft } from "../events.ts";

export interface Commit {
  id: string;
  subject: string;
  body: string;
}

type Span = Pick<Draft, "branch" | "commit" | "base" | "pull">;

/** What the draft is added to: its base branch, or the head of its pull request. */
function startOf(root: string, { branch, base, pull }: Span): string | undefined {
  return pull ? pull.head : baseCommitOf(root, branch, base);
}

/** The commits that the draft adds to its base, oldest first. */
export function commitsOf(root: string, draft: Span): Commit[] {
  const from = startOf(root, draft);
  const range = from ? `${from}..${draft.commit}` : draft.commit;
  const log = git(root, [
    "log",
    "-z",
    "--reverse",
    "--no-show-signature",
    "--format=%h%n%s%n%b",
    range,
    "--",
  ]);
  return log
    .split("\0")
    .filter(Boolean)
    .map((entry) => {
      const [id = "", subject = "", ...body] = entry.split("\n");
      return { id, subject, body: body.join("\n").trim() };
    });
}

/** The draft's whole change, as a diffstat or a patch. */
export function diffOf(root: string, draft: Span, form: "--stat" | "--patch"): string {
  const from = startOf(root, draft);
  const emptyTree = (): string => git(root, ["hash-object", "-t", "tree", "--stdin"], { input: "" });
  const range = from ? [`${from}...${draft.commit}`] : [emptyTree(), draft.commit];
  const asItIs = ["--no-color", "--no-ext-diff", "--no-textconv"];
  return git(root, ["-c", "core.quotePath=false", "diff", ...asItIs, form, ...range, "--"]);
}
