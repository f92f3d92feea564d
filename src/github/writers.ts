import * as z from "zod";
import { UserError } from "../platform/errors.ts";
import { type GitHub, GitHubError, unless } from "./api.ts";

export type WriterTest = (login: string | undefined) => Promise<boolean>;

const permission = z.object({ permission: z.string() });
const user = z.object({ login: z.string() });
const collaborator = user.extend({ permissions: z.object({ push: z.boolean() }).optional() });

// A workflow's token has 1,000 requests an hour, and a public repository can have more authors than that.
const ASKED_SINGLY = 10;

/**
 * Asks once for each login. After the first few, it asks only about those on a list of who could be a writer.
 * An issue's `author_association` would not do: a member may have read access only.
 */
export function writerTest(github: GitHub, repo: string): WriterTest {
  const known = new Map<string, Promise<boolean>>();
  let candidates: Promise<Set<string>> | undefined;
  const ask = async (login: string): Promise<boolean> => {
    if (known.size >= ASKED_SINGLY) {
      candidates ??= possibleWriters(github, repo);
      if (!(await candidates).has(login.toLowerCase())) return false;
    }
    const path = `repos/${repo}/collaborators/${encodeURIComponent(login)}/permission`;
    const found = await github.get(path, permission).catch(unless(404)).catch(explainRefusal);
    return found?.permission === "admin" || found?.permission === "write";
  };
  return async (login) => {
    if (!login) return false;
    const answer = known.get(login) ?? ask(login);
    known.set(login, answer);
    return answer;
  };
}

/** Not every token may list the collaborators. Every writer can be assigned, and that list is open to all. */
async function possibleWriters(github: GitHub, repo: string): Promise<Set<string>> {
  const listed = await github.all(`repos/${repo}/collaborators`, collaborator).catch(unless(403, 404));
  const users =
    listed?.filter(({ permissions }) => permissions?.push !== false) ??
    (await github.all(`repos/${repo}/assignees`, user));
  return new Set(users.map(({ login }) => login.toLowerCase()));
}

/** Whether `error` is GitHub's refusal to say who has write access. */
export function isWithheld(error: unknown): boolean {
  return error instanceof UserError && error.cause instanceof GitHubError && error.cause.status === 403;
}

function explainRefusal(cause: unknown): never {
  if (!(cause instanceof GitHubError) || cause.status !== 403) throw cause;
  throw new UserError({
    code: "github",
    message: "GitHub will not say who has write access here. You need write access yourself to see that.",
    hint: "Check your login with `gh auth status`, or read everybody's issues with `triage --any-author --dry-run`.",
    cause,
  });
}
