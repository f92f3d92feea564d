import { existsSync } from "node:fs";
import { join } from "node:path";
import { personalConfigFile, readPersonalConfig } from "../config/personal.ts";
import { openProject, type Project, projectFor } from "../config/project.ts";
import { findRepo } from "../git/repo.ts";
import { CONFIG_FILE, LOCK_FILE } from "../platform/places.ts";
import { type Diagnosis, examine, hasError, ok, skipped, type Verdict } from "./check.ts";
import { checkHooks, checkMcp, checkPack, checkShadows } from "./pack.ts";
import { checkCopilot, checkGh, checkGit, checkNode } from "./programs.ts";
import { checkSafety } from "./safety.ts";
import { checkSignIn } from "./sign-in.ts";
import { checkVerify } from "./verify.ts";

const NO_PACK = "none is installed. A run with a request needs none; `agent-patterns init` writes one";

/** Everything that can be told by looking. `project` is absent outside a repo, or if its config does not load. */
export async function inspect(dir: string): Promise<{ checks: Diagnosis[]; project?: Project }> {
  const [node, git, ...programs] = await Promise.all([
    examine("node", checkNode),
    examine("git", checkGit),
    examine("copilot", checkCopilot),
    examine("sign-in", checkSignIn),
    examine("gh", checkGh),
    examine("settings", checkSafety),
    examine("personal", checkPersonal),
  ]);

  let project: Project | undefined;
  const pack = await examine("pack", () => {
    if (hasError([git])) return skipped("needs git");
    const repo = findRepo(dir);
    if (!repo) return skipped("this folder is in no git repository");
    const hasSeenInit = [CONFIG_FILE, LOCK_FILE].some((file) => existsSync(join(repo.root, file)));
    project = hasSeenInit ? openProject(repo) : projectFor(repo, "solo");
    return project.hasPack ? checkPack(project) : ok(NO_PACK);
  });
  const ofProject = (
    name: string,
    judge: (project: Project) => Verdict,
    isReady = true,
  ): Promise<Diagnosis> =>
    examine(name, () =>
      project && isReady ? judge(project) : skipped(project ? "needs the teams' files" : "needs a project"),
    );

  const rest = await Promise.all([
    ofProject("verify", checkVerify),
    ofProject("mcp", checkMcp),
    ofProject("shadowing", checkShadows, project?.hasPack === true && !hasError([pack])),
    ofProject("hooks", checkHooks),
  ]);
  return { checks: [node, git, ...programs, pack, ...rest], project };
}

function checkPersonal(): Verdict {
  const file = personalConfigFile(process.env);
  readPersonalConfig(process.env);
  return ok(existsSync(file) ? file : "no personal config");
}
