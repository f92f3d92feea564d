import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { LOCK_FILE } from "../platform/places.ts";
import { quote } from "../platform/shell.ts";
import { plain } from "../platform/text.ts";
import type { FileChange } from "../scaffold/changeset.ts";
import type { Notice, Plan } from "../scaffold/plan.ts";
import { paintedDiff } from "./diff.ts";
import { color, print } from "./output.ts";

type Action = "create" | "update" | "delete";

const PAINT = { create: color.green, update: color.yellow, delete: color.red };

export function planJson({ changes, notices }: Plan): object {
  return { changes: changes.map((change) => ({ path: change.path, action: actionOf(change) })), notices };
}

export function hasConflict({ notices }: Plan): boolean {
  return notices.some(({ kind }) => kind === "conflict");
}

export function printPlan({ changes, notices }: Plan, withDiff = false): void {
  // The lock repeats every other file.
  for (const change of withDiff ? changes.filter(({ path }) => path !== LOCK_FILE) : [])
    print(diffOf(change));
  for (const change of changes)
    print(`${PAINT[actionOf(change)](actionOf(change).padEnd(8))} ${plain(change.path)}`);
  for (const notice of notices) print(explain(notice));
}

function actionOf({ before, after }: FileChange): Action {
  if (before === undefined) return "create";
  return after === undefined ? "delete" : "update";
}

function diffOf({ path, before, after }: FileChange): string {
  const [from, to] = [
    before === undefined ? "/dev/null" : `a/${path}`,
    after === undefined ? "/dev/null" : `b/${path}`,
  ];
  const patch = createTwoFilesPatch(from, to, before ?? "", after ?? "", undefined, undefined, {
    headerOptions: FILE_HEADERS_ONLY,
  });
  return paintedDiff(patch);
}

function explain(notice: Notice): string {
  const path = plain(notice.path);
  const sync = (flag: string): string => `agent-patterns sync ${flag} ${quote(path)}`;
  if (notice.kind === "deleted")
    return `${color.dim("skip    ")} ${path}: you deleted the generated part. To restore it: ${sync("--take")}`;
  if (notice.kind === "needed") return `${color.dim("keep    ")} ${path}: ${plain(notice.by)} still runs it`;
  if (notice.kind !== "conflict") return `${color.dim("keep    ")} ${path}: it holds your edits`;

  const hunks = notice.hunks.map(({ yours, ours }) =>
    [
      "<<<<<<< yours",
      plain(yours).trimEnd(),
      "=======",
      plain(ours).trimEnd(),
      ">>>>>>> agent-patterns",
    ].join("\n"),
  );
  return [
    `${color.red("conflict")} ${path} is as you left it. Your edit and the update change the same lines:`,
    ...hunks,
    `Keep yours: ${sync("--keep")}`,
    `Take ours:  ${sync("--take")}`,
  ].join("\n");
}
