import * as z from "zod";

// These can arrive from another machine, and they reach command lines and URLs.
export const repoNameSchema = z.string().regex(/^[\w-]+\/(?!\.+$)[\w.-]+$/);
export const branchNameSchema = z.string().regex(/^[^-\s:][^\s:]*$/);
export const commitIdSchema = z.string().regex(/^[0-9a-f]{40,64}$/);

/** An open pull request that work is added to. */
export const pullTargetSchema = z.object({
  number: z.int().positive(),
  url: z.url({ protocol: /^https?$/ }),
  /** The repository that it was opened in, as `owner/name`. */
  repo: repoNameSchema,
  /** Its own branch, which may be in a fork. */
  branch: branchNameSchema,
  /** That branch's commit when it was read. */
  head: commitIdSchema,
});

export type PullTarget = z.infer<typeof pullTargetSchema>;
