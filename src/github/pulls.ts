import * as z from "zod";
import { gh, parseAnswer, READ } from "./gh.ts";
import { isSameName } from "./remotes.ts";

/** The pushed branch. `repo`, as `owner/name`, is set when it may be in a fork. */
export interface Head {
  branch: string;
  repo?: string;
}

const pullRequest = z.object({
  url: z.url(),
  title: z.string().default(""),
  body: z.string().default(""),
  isDraft: z.boolean(),
  isCrossRepository: z.boolean().default(false),
  headRepositoryOwner: z.object({ login: z.string() }).nullish(),
  headRepository: z.object({ name: z.string() }).nullish(),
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
  const [owner = "", name = ""] = head.repo?.split("/") ?? [];
  return parseAnswer(z.array(pullRequest), await gh(root, args, READ)).find((found) => {
    if (!head.repo) return !found.isCrossRepository;
    // An organization can own both the repository and a fork of it. Otherwise the name may be from before a rename.
    const isBeside = isSameName(new URL(found.url).pathname.split("/")[1], owner);
    const hasName = !isBeside || isSameName(found.headRepository?.name || name, name);
    return hasName && isSameName(found.headRepositoryOwner?.login, owner);
  });
}

/** Opens the draft and gives its URL. With `--head`, gh pushes nothing itself. */
export async function createDraft(root: string, { repo, branch }: Head, draft: NewPull): Promise<string> {
  const args = [
    ...["pr", "create", "--draft", `--head=${repo ? `${repo.split("/")[0]}:` : ""}${branch}`],
    ...[`--title=${draft.title}`, "--body-file=-"],
    ...(draft.base ? [`--base=${draft.base}`] : []),
    ...repoFlag(draft.into),
    ...draft.flags,
  ];
  // gh reads first, and uses these words for any failure from its write on.
  const mayRepeat = (stderr: string): boolean => !/pull request (create|update) failed/.test(stderr);
  return (await gh(root, args, { input: draft.body, mayRepeat })).trim();
}

/** Not `gh pr edit`, which in older releases asks for classic projects, and fails now that they are gone. */
export async function reword(root: string, { url }: PullRequest, words: Partial<Words>): Promise<void> {
  if (Object.keys(words).length === 0) return;
  const { host, pathname } = new URL(url);
  const path = `repos${pathname.replace(/\/pull\/(\d+)$/, "/pulls/$1")}`;
  const args = ["api", path, `--hostname=${host}`, "--method=PATCH", "--input=-"];
  await gh(root, args, { input: JSON.stringify(words) });
}

function repoFlag(repo: string | undefined): string[] {
  return repo ? [`--repo=${repo}`] : [];
}
