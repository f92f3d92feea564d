import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { systemCode } from "../../platform/errors.ts";
import { makePrivateFolder, namesIn } from "../../platform/files.ts";
import { copyTree, makeLink } from "../../platform/folders.ts";

const CONVERSATIONS = "session-state";
/** The conversations, and the index that searches them. */
const HISTORY = /^session-(state$|store\.db)/;
/** Linked even while missing. Copilot moves settings from one to the other, and must not move them into ours. */
const SETTINGS = ["config.json", "settings.json", "permissions-config.json"];

export interface LaunchHome {
  env: { COPILOT_HOME?: string };
  /** Makes a conversation loadable that an earlier release left in the person's history. */
  adopt(conversation: string): void;
}

/**
 * A home for one launch: links to all of the person's own, except its history. Copilot has no other way to
 * keep a conversation from being the one that `--continue` opens, and this one needs no undoing after a kill.
 */
export function launchHome(personal: string, folder: string, stateFolder?: string): LaunchHome {
  const home = makePrivateFolder(join(folder, "home"));
  const conversations = makePrivateFolder(join(stateFolder ?? folder, "conversations"));
  try {
    makePrivateFolder(personal);
    const shared = new Set([...SETTINGS, ...namesIn(personal).filter((name) => !HISTORY.test(name))]);
    for (const name of shared) makeLink(resolve(personal, name), join(home, name));
    makeLink(resolve(conversations), join(home, CONVERSATIONS));
  } catch (error) {
    // Windows allows links to files only in Developer Mode. A crowded history is better than no run.
    if (systemCode(error) === "EPERM") return { env: {}, adopt() {} };
    throw error;
  }
  return {
    env: { COPILOT_HOME: home },
    adopt(conversation) {
      const [old, ours] = [join(personal, CONVERSATIONS), conversations].map((base) =>
        join(base, basename(conversation)),
      ) as [string, string];
      if (!existsSync(ours) && existsSync(old)) copyTree(old, ours);
    },
  };
}
