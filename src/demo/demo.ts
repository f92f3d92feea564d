import { delimiter, dirname, join } from "node:path";
import { type Scratch, withScratch } from "../doctor/scratch.ts";
import type { RunUi } from "../engine/ui.ts";
import { openRepo } from "../git/repo.ts";
import type { StoredRun } from "../journal/store.ts";
import { withProcessEnv } from "../platform/environment.ts";
import { writeText } from "../platform/files.ts";
import { template } from "../platform/templates.ts";
import { type DraftItem, isDraft } from "../queue/item.ts";
import { openQueue } from "../queue/queue.ts";
import { planRun } from "../runs/plan.ts";
import { DEFAULT_SETTINGS } from "../runs/request.ts";
import { startRun } from "../runs/start.ts";
import { teamFor } from "../runs/team.ts";
import { type DemoAction, scriptedHost } from "./host.ts";
import { DEMO_CHECK, DEMO_FILES, DEMO_REQUEST, DEMO_TURNS } from "./script.ts";

export interface DemoResult {
  root: string;
  run: StoredRun;
  draft?: DraftItem;
  isRemoteUnchanged: boolean;
}

export interface DemoUi extends RunUi {
  onAction(action: DemoAction): void;
  /** Called while the project still exists. */
  onEnd(result: DemoResult): void;
}

/** One real run of `solo` with a scripted model, in a temporary project that has a remote of its own. */
export function runDemo(ui: DemoUi): Promise<void> {
  const fill = ({ root }: Scratch): void => {
    for (const file of DEMO_FILES) writeText(join(root, file), template(`demo/${file}`));
  };
  return withScratch(ui.signal, fill, (scratch) => {
    const changes = {
      ...scratch.env,
      // The person's options for Node may not change the story.
      NODE_OPTIONS: undefined,
      PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
    };
    return withProcessEnv(changes, () => play(scratch, ui));
  });
}

async function play(scratch: Scratch, ui: DemoUi): Promise<void> {
  scratch.push();
  const refs = scratch.remoteRefs();
  const repo = openRepo(scratch.root);
  const request = {
    team: teamFor(repo, "solo", ui.warn),
    text: DEMO_REQUEST,
    source: {},
    settings: { ...DEFAULT_SETTINGS, yolo: true, pr: true },
    verify: [DEMO_CHECK],
    protect: [],
    prove: false,
    plan: false,
    worktree: false,
    trust: true,
  };
  const run = await startRun(planRun(request, process.env), {
    env: process.env,
    host: scriptedHost(DEMO_TURNS, ui.onAction),
    ui,
  });
  ui.signal.throwIfAborted();
  const draft = [...openQueue(repo).items.values()].find(isDraft);
  ui.onEnd({ root: repo.root, run, draft, isRemoteUnchanged: scratch.remoteRefs() === refs });
}
