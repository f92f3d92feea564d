import * as z from "zod";
import { type GitHub, unless } from "./api.ts";

const repository = z.object({
  full_name: z.string(),
  default_branch: z.string(),
  html_url: z.url().optional(),
});
const term = z.object({ name: z.string(), description: z.string().nullish() });
const issueType = term.extend({ is_enabled: z.boolean().default(true) });
const issueField = term.extend({ id: z.int(), data_type: z.string(), options: z.array(term).nullish() });
const label = term.extend({ archived_at: z.string().nullish() });

export type Field = z.infer<typeof issueField>;

/** All that a proposal may name in one repository. */
export interface Vocabulary {
  labels: z.infer<typeof term>[];
  types: z.infer<typeof term>[];
  fields: Field[];
  assignees: string[];
}

/** The repository that gh takes this clone to belong to, unless `name` is another's. */
export async function thisRepository(
  github: GitHub,
  name = "{owner}/{repo}",
): Promise<{ name: string; defaultBranch: string; host?: string }> {
  const found = await github.get(`repos/${name}`, repository);
  const host = found.html_url && new URL(found.html_url).host;
  return { name: found.full_name, defaultBranch: found.default_branch, host };
}

export async function vocabularyOf(github: GitHub, repo: string): Promise<Vocabulary> {
  const [owner] = repo.split("/");
  const labels = await github.all(`repos/${repo}/labels`, label);
  const assignees = await github.all(`repos/${repo}/assignees`, z.object({ login: z.string() }));
  // Only organizations have types and fields, and not every token may see them.
  const types = await github.all(`repos/${repo}/issue-types`, issueType).catch(unless(403, 404));
  const fields = await github.all(`orgs/${owner}/issue-fields`, issueField).catch(unless(403, 404));
  return {
    // An archived label is still listed, but cannot be added.
    labels: labels
      .filter(({ archived_at }) => !archived_at)
      .map(({ name, description }) => ({ name, description })),
    types: types?.filter(({ is_enabled }) => is_enabled) ?? [],
    fields:
      fields?.filter(({ data_type }) => ["text", "single_select", "number", "date"].includes(data_type)) ??
      [],
    assignees: assignees.map(({ login }) => login),
  };
}
