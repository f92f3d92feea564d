import * as z from "zod";
import { gh, parseAnswer } from "./gh.ts";

/** The pushed branch. `owner` is set when it may be in a fork. */
export interface Head {
  branch: string;
  owner?: string;
}

const pullRequest = z.object({
  url: z.url(),
  title: z.string().default(""),
  body: z.string().default(""),
  isDraft: z.boolean(),
  isCrossRepository: z.boolean().default(false),
  headRepositoryOwner: z.object({ login: z.string() }).nullish(),
});

export type Words = Record<"title" | "body", string>;

/** `into` is the repository, and `flags` go to `gh pr create`. */
export type NewPull = Words & { base?: string; into?: string; flags: string[] };
export type PullRequest = z.infer<typeof pullRequest>;

/** The open pull request from this branch. gh also lists those from a same-named branch of anybody's fork. */
export async function findPullRequest(
  root: string,
  head: Head,
  into?: string,
): Promise<PullRequest | undefined> {
  const fields = Object.keys(pullRequest.shape).join();
  const args = ["pr", "list", `--head=${head.branch}`, "--state=open", `--json=${fields}`, ...repoFlag(into)];
  return parseAnswer(z.array(pullRequest), await gh(root, args)).find((found) =>
    head.owner
      ? found.headRepositoryOwner?.login.toLowerCase() === head.owner.toLowerCase()
      : !found.isCrossRepository,
  );
}

/** Opens the draft and gives its URL. With `--head`, gh pushes nothing itself. */
export async function createDraft(root: string, { owner, branch }: Head, draft: NewPull): Promise<string> {
  const args = [
    ...["pr", "create", "--draft", `--head=${owner ? `${owner}:` : ""}${branch}`],
    ...[`--title=${draft.title}`, "--body-file=-"],
    ...(draft.base ? [`--base=${draft.base}`] : []),
    ...repoFlag(draft.into),
    ...draft.flags,
  ];
  return (await gh(root, args, draft.body)).trim();
}

/** Not `gh pr edit`, which in older releases asks for classic projects, and fails now that they are gone. */
export async function reword(root: string, { url }: PullRequest, words: Partial<Words>): Promise<void> {
  if (Object.keys(words).length === 0) return;
  const { host, pathname } = new URL(url);
  const path = `repos${pathname.replace(/\/pull\/(\d+)$/, "/pulls/$1")}`;
  const args = ["api", path, `--hostname=${host}`, "--method=PATCH", "--input=-"];
  await gh(root, args, JSON.stringify(words));
}

function repoFlag(repo: string | undefined): string[] {
  return repo ? [`--repo=${repo}`] : [];
}
