import { openProject, type Project } from "../config/project.ts";
import { openRepo } from "../git/repo.ts";
import { type Diagnosis, examine, hasError, skipped, type Verdict } from "./check.ts";
import { checkHooks, checkMcp, checkPack, checkShadows } from "./pack.ts";
import { checkCopilot, checkGh, checkGit, checkNode } from "./programs.ts";
import { checkSafety } from "./safety.ts";
import { checkSignIn } from "./sign-in.ts";
import { checkVerify } from "./verify.ts";

/** Everything that can be told by looking. `project` is absent if its config does not load. */
export async function inspect(dir: string): Promise<{ checks: Diagnosis[]; project?: Project }> {
  const [node, git, ...programs] = await Promise.all([
    examine("node", checkNode),
    examine("git", checkGit),
    examine("copilot", checkCopilot),
    examine("sign-in", checkSignIn),
    examine("gh", checkGh),
    examine("settings", checkSafety),
  ]);

  let project: Project | undefined;
  const pack = await examine("pack", () => {
    if (hasError([git])) return skipped("needs git");
    project = openProject(openRepo(dir));
    return checkPack(project);
  });
  const ofProject = (
    name: string,
    judge: (project: Project) => Verdict,
    isReady = true,
  ): Promise<Diagnosis> =>
    examine(name, () => (project && isReady ? judge(project) : skipped("needs the pack")));

  const rest = await Promise.all([
    ofProject("verify", checkVerify),
    ofProject("mcp", checkMcp),
    ofProject("shadowing", checkShadows, !hasError([pack])),
    ofProject("hooks", checkHooks),
  ]);
  return { checks: [node, git, ...programs, pack, ...rest], project };
}
