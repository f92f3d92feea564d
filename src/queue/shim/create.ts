import { readFileSync } from "node:fs";
import { CREATE_FLAGS } from "../../guard/gh-commands.ts";
import { UserError } from "../../platform/errors.ts";
import type { DraftRequest } from "../drafts/propose.ts";
import type { Flags } from "./flags.ts";

const KNOWN = ["repo", ...CREATE_FLAGS.map((spec) => spec.replace(/[,=].*/, ""))];
const PASSED_ON = ["label", "assignee", "reviewer", "milestone", "project"];

/** What `gh pr create --draft …` asks for. */
export function requestOf(flags: Flags): DraftRequest {
  const unknown = flags.names.find((name) => !KNOWN.includes(name));
  const stray = unknown ? `${unknown.length > 1 ? "--" : "-"}${unknown}` : flags.operands[2];
  if (stray !== undefined) {
    throw new UserError({
      code: "usage",
      message: `A queued draft cannot take "${stray}".`,
      hint: "Leave it out, and quote any value that holds a space.",
    });
  }
  const bodyFile = flags.last("body-file");
  return {
    branch: flags.last("head")?.replace(/^[^:]*:/, ""),
    base: flags.last("base"),
    into: flags.last("repo"),
    title: flags.last("title"),
    body: bodyFile === undefined ? flags.last("body") : readFileSync(bodyFile === "-" ? 0 : bodyFile, "utf8"),
    fill: flags.isOn("fill-first") ? "first" : flags.isOn("fill-verbose") ? "verbose" : undefined,
    flags: [
      ...PASSED_ON.flatMap((name) => flags.all(name).map((value) => `--${name}=${value}`)),
      ...(flags.isOn("no-maintainer-edit") ? ["--no-maintainer-edit"] : []),
    ],
  };
}
