import type { Repo } from "../git/repo.ts";
import { openRepo } from "../git/repo.ts";
import { finishInterruptedWrite } from "./writing.ts";
/** The repository, for a command about its runs. */
export function repoOfRuns(dir: string): Repo {
  const repo = openRepo(dir);
  finishInterruptedWrite(repo);
  return repo;
}
