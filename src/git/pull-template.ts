import { askGit, type GitContext, git } from "./git.ts";

const FOLDERS = [".github/", "", "docs/"];
const NAME = "pull_request_template";
const EXTENSION = /\.(md|markdown|txt)$/;

/** The commit's pull request template, from wherever GitHub would take it. */
export function pullTemplateOf(repo: GitContext, commit: string | undefined): string | undefined {
  const entriesIn = (folders: string[]): { mode: string; id: string; path: string }[] =>
    (askGit(repo, ["ls-tree", "-z", "--full-tree", commit ?? "", "--", ...folders]) ?? "")
      .split("\0")
      .map((line) => {
        const [, mode = "", id = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)/s.exec(line) ?? [];
        return { mode, id, path };
      });
  const isFile = ({ mode }: { mode: string }): boolean => mode.startsWith("100");
  if (!commit) return undefined;

  const entries = entriesIn(FOLDERS.map((folder) => folder || "."));
  const named = FOLDERS.flatMap((folder) =>
    entries.filter(({ path }) => path.toLowerCase().replace(EXTENSION, "") === folder + NAME),
  );
  const folder = named.find(({ mode }) => mode === "040000");
  const several = folder ? entriesIn([`${folder.path}/`]).filter(isFile) : [];
  // Among several, the choice is a person's, unless one is plainly the usual one.
  const usual = several.find(
    ({ path }) => several.length === 1 || /\/(default|pull_request_template)\.\w+$/i.test(path),
  );
  const file = named.find(isFile) ?? usual;
  return (
    file && decode(Buffer.from(git(repo, ["cat-file", "blob", file.id], { encoding: "latin1" }), "latin1"))
  );
}

/** Windows PowerShell saves UTF-16. */
function decode(bytes: Buffer): string | undefined {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  const text = new TextDecoder(encoding)
    .decode(bytes)
    .replace(/\uFFFD$/, "")
    .replace(/\r\n?/g, "\n");
  return text.replace(/^---\n(\w+:.*\n)+---\n/, "").trim() || undefined;
}
