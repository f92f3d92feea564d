// What GitHub knows of a repository: its name, what a proposal may name in it, and who may write to it.

import * as z from "zod";
import { memoize } from "../platform/collections.ts";
import { UserError } from "../platform/errors.ts";
import { type GitHub, GitHubError, unless } from "./api.ts";
import { user } from "./issues.ts";

const repository = z.object({
  full_name: z.string(),
  default_branch: z.string(),
  html_url: z.url().optional(),
});
const term = z.object({ name: z.string(), description: z.string().nullish() });
const issueType = term.extend({ is_enabled: z.boolean().default(true) });
const issueField = term.extend({ id: z.int(), data_type: z.string(), options: z.array(term).nullish() });
const label = term.extend({ archived_at: z.string().nullish() });
const FIELD_TYPES = ["text", "single_select", "number", "date"];

export type Repository = { name: string; defaultBranch: string; host?: string };
export type Field = z.infer<typeof issueField>;

/** All that a proposal may name in one repository. */
export interface Vocabulary {
  labels: z.infer<typeof term>[];
  types: z.infer<typeof term>[];
  fields: Field[];
  assignees: string[];
}

/** The repository that gh takes this clone to belong to, unless `name` is another's. */
export async function thisRepository(github: GitHub, name = "{owner}/{repo}"): Promise<Repository> {
  const found = await github.get(`repos/${name}`, repository);
  const host = found.html_url && new URL(found.html_url).host;
  return { name: found.full_name, defaultBranch: found.default_branch, host };
}

export async function fetchVocabulary(github: GitHub, repo: string): Promise<Vocabulary> {
  const [owner] = repo.split("/");
  const labels = await github.all(`repos/${repo}/labels`, label);
  const assignees = await github.all(`repos/${repo}/assignees`, user);
  // Only organizations have types and fields, and not every token may see them.
  const types = await github.all(`repos/${repo}/issue-types`, issueType).catch(unless(403, 404));
  const fields = await github.all(`orgs/${owner}/issue-fields`, issueField).catch(unless(403, 404));
  return {
    // An archived label is still listed, but cannot be added.
    labels: labels.flatMap(({ archived_at, ...term }) => (archived_at ? [] : term)),
    types: types?.filter(({ is_enabled }) => is_enabled) ?? [],
    fields: fields?.filter(({ data_type }) => FIELD_TYPES.includes(data_type)) ?? [],
    assignees: assignees.map(({ login }) => login),
  };
}

export type WriterTest = (login: string | undefined) => Promise<boolean>;

const permission = z.object({ permission: z.string() });

const collaborator = user.extend({ permissions: z.object({ push: z.boolean() }).optional() });

// A workflow's token has 1,000 requests an hour, and a public repository can have more authors than that.
const ASKED_SINGLY = 10;

/**
 * Asks once for each login. After the first few, it asks only about those on a list of who could be a writer.
 * An issue's `author_association` would not do: a member may have read access only.
 * `onWithheld` hears of GitHub's refusal to say. If it does not throw, the answer is no.
 */
export function writerTest(github: GitHub, repo: string, onWithheld = explainRefusal): WriterTest {
  let asked = 0;
  let candidates: Promise<Set<string>> | undefined;
  return memoize(async (login) => {
    if (!login) return false;
    if (++asked > ASKED_SINGLY) {
      candidates ??= possibleWriters(github, repo);
      if (!(await candidates).has(login.toLowerCase())) return false;
    }
    const path = `repos/${repo}/collaborators/${encodeURIComponent(login)}/permission`;
    const onFailure = (error: unknown): undefined =>
      error instanceof GitHubError && error.status === 403 ? void onWithheld(error) : unless(404)(error);
    const found = await github.get(path, permission).catch(onFailure);
    return found?.permission === "admin" || found?.permission === "write";
  });
}

/** Not every token may list the collaborators. Every writer can be assigned, and that list is open to all. */
async function possibleWriters(github: GitHub, repo: string): Promise<Set<string>> {
  const listed = await github.all(`repos/${repo}/collaborators`, collaborator).catch(unless(403, 404));
  const writers = listed?.filter(({ permissions }) => permissions?.push !== false);
  const users = writers ?? (await github.all(`repos/${repo}/assignees`, user));
  return new Set(users.map(({ login }) => login.toLowerCase()));
}

function explainRefusal(cause: GitHubError): void {
  const message =
    "GitHub will not say who has write access here. You need write access yourself to see that.";
  const hint =
    "Check your login with `gh auth status`, or read everybody's issues with `triage --any-author --dry-run`.";
  throw new UserError("github", message, hint, { cause });
}
