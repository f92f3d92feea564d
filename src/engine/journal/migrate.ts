import * as z from "zod";

// Formats 1 and 2 end here. Their runs worked in the person's work tree, or in a linked worktree. A resumed
// one has today's events after its old ones, so events are told apart by their shape and not by the header.

const text = z.string().optional();
const paths = z.array(z.string()).optional();
const oldWorkspace = z.object({ root: z.string(), branch: text, head: text, headRef: text, baseline: text });
const oldStart = z.object({
  type: z.literal("started"),
  workspace: z.looseObject({ ending: z.undefined().optional() }),
});
const stored = z.looseObject({
  type: z.string(),
  at: z.number(),
  tree: text,
  fresh: text,
  ours: paths,
  workspace: z.unknown().optional(),
  adopted: z.unknown().optional(),
  parent: z.union([z.string(), z.looseObject({ tree: text })]).optional(),
  files: z.array(z.looseObject({ path: z.string(), before: text })).optional(),
});

type Stored = z.infer<typeof stored>;

/** Makes the function that reads one journal, line by line. */
export function migration(): (line: unknown) => unknown[] {
  let isOld = false;
  // For a run in the person's work tree: their files as it found them.
  let from: string | undefined;
  const work = new Set<string>();

  const workspaceOf = (value: unknown, found?: string): object | undefined => {
    const { baseline, branch, ...rest } = oldWorkspace.parse(value);
    from = branch ? undefined : (found ?? baseline);
    return baseline ? { ...rest, baseline, branch, ending: branch ? "branch" : "files", found } : undefined;
  };
  // What a role wrote in place was in the person's files at once.
  const applied = ({ at, tree }: Stored): object[] =>
    from && tree ? [{ type: "applied", at, past: true, tree, inPlace: { from, paths: [...work] } }] : [];

  const migrate = (event: Stored): unknown[] => {
    switch (event.type) {
      case "started": {
        const { head, branch } = oldWorkspace.parse(event.workspace);
        const found = !branch && typeof event.parent === "object" ? event.parent.tree : undefined;
        const commitsUnresolved = Boolean(branch ?? event.attempts);
        return [{ ...event, head, commitsUnresolved, workspace: workspaceOf(event.workspace, found) }];
      }
      case "attempted":
        return [{ ...event, adopted: event.adopted && workspaceOf(event.adopted) }];
      case "rebased":
        return [{ ...event, type: "moved", workspace: workspaceOf(event.workspace) }];
      case "edited":
        for (const path of event.ours ?? []) work.add(path);
        return [event, ...(event.ours?.length ? applied(event) : [])];
      case "stopped":
        for (const { path } of event.files ?? []) work.add(path);
        return [...applied(event), event];
      // These results came from a folder that roles had worked in, so they are kept for no tree.
      case "verified":
        return [{ ...event, tree: undefined, probe: event.fresh !== undefined }];
      case "byproducts": {
        const wrote = event.files?.flatMap(({ path, before }) => (before ? [] : path));
        return [{ type: "set-up", at: event.at, commands: [], wrote }];
      }
      case "backed-up":
      case "claimed":
        return [];
      default:
        return [event];
    }
  };

  return (line) => {
    isOld ||= oldStart.safeParse(line).success;
    const event = isOld ? stored.safeParse(line).data : undefined;
    if (event?.type === "moved") isOld = false;
    return event && isOld ? migrate(event) : [line];
  };
}
