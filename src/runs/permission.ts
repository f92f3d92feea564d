import { NO, YES } from "../engine/question.ts";
import type { Repo } from "../git/repo.ts";
import type { Settings } from "../journal/events.ts";
import type { Catalog, Pattern } from "../patterns/pattern.ts";
import { teamActs } from "../patterns/pattern.ts";
import { UserError } from "../platform/errors.ts";
import type { Runtime } from "./runtime.ts";
import type { RepoCommand } from "./trust.ts";
import { requireTrust } from "./trust.ts";

const EACH = "each";

/** The test that a team passes before it starts. What a router chooses is tested when it is chosen. */
export function authorizer(
  { host, ui, background }: Runtime,
  catalog: Catalog,
  settings: Settings,
): (pattern: Pattern) => void {
  host.checkOptions?.(settings);
  return (pattern) => {
    if (!teamActs(catalog, pattern) || ui.ask || settings.allowTools || host.grantsTools(settings)) return;
    throw (
      host.policyRefusal?.() ??
      new UserError({
        code: "no-permission",
        message: `${pattern.name} edits files or runs commands, and ${background ? "a background run cannot" : "there is no terminal at which to"} ask for permission.`,
        hint: "Add --yolo, or grant single tools after the request: -- --allow-tool=write",
      })
    );
  };
}

/**
 * The one question at the start of an attended run. It covers the repo's commands that are new, and the team's
 * edits and commands if it `acts`. Gives the settings with the answer.
 */
export async function askPermission(
  repo: Repo,
  { commands, isTrusted, acts }: { commands: RepoCommand[]; isTrusted: boolean; acts: boolean },
  settings: Settings,
  runtime: Runtime,
): Promise<Settings> {
  const { host, ui } = runtime;
  // Under a policy against --yolo, Copilot asks about each tool whatever the answer.
  const isSettled = settings.allowTools !== undefined || host.grantsTools(settings) || host.policyRefusal?.();
  if (!acts || !ui.ask || isSettled) {
    await requireTrust(repo, commands, isTrusted, runtime);
    return settings;
  }
  let answer: string | undefined;
  const ask = async (alsoTrusts: boolean): Promise<string> => {
    const text = `${alsoTrusts ? "Trust them, and let" : "Let"} the team edit files and run commands in a private copy? Commands run as you, with no sandbox.`;
    answer = await ui.ask?.({ kind: "start", id: repo.root, text, choices: [YES, EACH, NO] }, ui.signal);
    return answer === EACH ? YES : (answer ?? NO);
  };
  await requireTrust(repo, commands, isTrusted, { ...runtime, ui: { ...ui, ask: () => ask(true) } });
  if (answer === undefined && (await ask(false)) !== YES)
    throw new UserError({
      code: "no-permission",
      message: "Nothing was started.",
      hint: "To be asked about each edit and command, answer `each`.",
    });
  return { ...settings, allowTools: answer === YES };
}
