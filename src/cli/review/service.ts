import { parseConfig, readConfigText } from "../../config/project.ts";
import type { Config } from "../../config/schema.ts";
import type { Repo } from "../../git/repo.ts";
import { UserError } from "../../platform/errors.ts";
import { plain } from "../../platform/text.ts";
import type { Item } from "../../queue/item.ts";
import { ReviewService } from "../../queue/service.ts";
import { color, note } from "../output.ts";
import { outcomeLine } from "./items.ts";

export interface Failure {
  id: string;
  code: string;
  message: string;
  hint: string;
}

/** After one of these, the next item would fare no better. */
const HOPELESS = ["rate-limited", "no-gh", "busy", "guarded", "disk-full"];

export function openReviewService(repo: Repo): ReviewService {
  return new ReviewService(repo, (ms) => note(`Waiting ${Math.ceil(ms / 1000)} s for GitHub's rate limit…`));
}

/** Triage and review need no pack. Without one, the defaults hold. */
export function configOf({ root }: Repo): Config {
  return parseConfig(readConfigText(root) ?? "").value;
}

/** Decides the items in turn and tells of each. One that fails does not stop the others. */
export async function decideEach(
  items: Item[],
  decide: (item: Item) => Promise<void>,
  tell: (line: string) => void = note,
): Promise<Failure[]> {
  const failures: Failure[] = [];
  for (const item of items) {
    try {
      await decide(item);
      tell(outcomeLine(item));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const { code, message, hint } = error;
      failures.push({ id: item.id, code, message, hint });
      note(`${color.dim(item.id)}  ${color.red("error:")} ${plain(message)}\n${plain(hint)}`);
      if (HOPELESS.includes(code)) break;
    }
  }
  return failures;
}
