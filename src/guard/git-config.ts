import { askGit } from "../git/git.ts";

export const SCHEME = "agent-patterns-guard";

type Setting = [key: string, value: string];

// Run by the remote's shell in place of git-receive-pack. A forge rejects it as an unknown command.
const REFUSING_RECEIVE_PACK = "echo 'git push is refused here. Use: gh pr create --draft --fill' >&2; false";

/** Variables that send every push to our remote helper. The repo's and the user's config stay untouched. */
export function pushRewrites(cwd: string, env: NodeJS.ProcessEnv): Record<string, string> {
  // An empty prefix matches every URL, but Windows cannot hold an empty variable.
  const prefixes = process.platform === "win32" ? ["http", "ssh", "git", "file", "/", "."] : [""];
  const settings = [...prefixes.map((prefix) => rewrite("pushInsteadOf", prefix)), ...remotePins(cwd)];

  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  return Object.fromEntries([
    ["GIT_CONFIG_COUNT", String(first + settings.length)],
    ...settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${first + index}`, key],
      [`GIT_CONFIG_VALUE_${first + index}`, value],
    ]),
  ]);
}

/** The longest prefix wins, and an explicit pushurl ignores pushInsteadOf, so known remotes are named exactly. */
function remotePins(cwd: string): Setting[] {
  const listed = askGit(cwd, ["config", "--null", "--get-regexp", "^remote\\..*\\.(url|pushurl)$"]) ?? "";
  const remotes = listed.split("\0").flatMap((entry) => {
    const [, name, kind, url] = /^remote\.(.*)\.(url|pushurl)\n(.+)$/.exec(entry) ?? [];
    return name && url ? [{ name, url, isPush: kind === "pushurl" }] : [];
  });
  const isFetchedFrom = (url: string): boolean =>
    remotes.some((other) => !other.isPush && other.url.startsWith(url));

  return remotes.flatMap(({ name, url, isPush }): Setting[] => {
    // insteadOf would also catch fetches.
    if (isPush) return isFetchedFrom(url) ? [] : [rewrite("insteadOf", url)];
    // receivepack holds even for a pushurl that is set later and pushed to by git's absolute path.
    return [rewrite("pushInsteadOf", url), [`remote.${name}.receivepack`, REFUSING_RECEIVE_PACK]];
  });
}

function rewrite(key: "insteadOf" | "pushInsteadOf", prefix: string): Setting {
  return [`url.${SCHEME}::${prefix}.${key}`, prefix];
}
