// gh names a pull request's head by its owner. That is not enough for an organization, which can own many forks.
import * as z from "zod";
import { UserError } from "../platform/errors.ts";
import { type GitHub, GitHubError, unless } from "./api.ts";
import { parseAnswer } from "./gh.ts";
import type { Head, NewPull } from "./pulls.ts";
import { isSameName } from "./remotes.ts";
import { thisRepository } from "./repository.ts";

const fork = z.object({
  full_name: z.string(),
  fork: z.boolean().optional(),
  owner: z.object({ type: z.string().optional() }).optional(),
});

/** Opens the draft and gives its URL, if its branch is in an organization's fork of the repository. */
export async function createFromOrganizationFork(
  github: GitHub,
  { repo, branch }: Head,
  { title, body, base, into }: NewPull,
): Promise<string | undefined> {
  const found = repo ? await github.get(`repos/${repo}`, fork).catch(unless(403, 404)) : undefined;
  if (!found?.fork || found.owner?.type !== "Organization") return undefined;
  const target = await thisRepository(
    github,
    into
      ?.replace(/\.git$/, "")
      .split(/[/:]/)
      .slice(-2)
      .join("/"),
  );
  if (isSameName(found.full_name, target.name)) return undefined;

  const [owner, name] = found.full_name.split("/");
  const ends = { base: base ?? target.defaultBranch, head: `${owner}:${branch}`, head_repo: found.full_name };
  try {
    // GitHub does not let maintainers edit an organization's fork.
    const request = { title, body, ...ends, draft: true, maintainer_can_modify: false };
    const answer = await github.write("POST", `repos/${target.name}/pulls`, request);
    return parseAnswer(z.object({ html_url: z.url() }), answer).html_url;
  } catch (cause) {
    if (!(cause instanceof GitHubError) || cause.status >= 500) throw cause;
    const page = `https://${target.host}/${target.name}/compare/${ends.base}...${owner}:${name}:${branch}`;
    throw new UserError({
      code: "github",
      message: `${branch} is pushed to the organization's fork ${found.full_name}, but no pull request was made. ${cause.message}`,
      hint: `Open it yourself at ${page}`,
      cause,
    });
  }
}
