import { openRepo, type Repo } from "../../git/repo.ts";
import { finishInterruptedWrite } from "../../runs/writing.ts";
import { warn } from "../output.ts";

/** The repository, for a command about its runs. */
export function repoOfRuns(dir: string): Repo {
  const repo = openRepo(dir);
  const notice = finishInterruptedWrite(repo);
  if (notice) warn(notice);
  return repo;
}
