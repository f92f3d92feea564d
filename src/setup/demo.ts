import { delimiter, dirname, join } from "node:path";
import type { AgentHost } from "../copilot/host.ts";
import type { Agent } from "../engine/agent.ts";
import type { RunUi, StoredRun } from "../engine/run.ts";
import { openRepo } from "../git/git.ts";
import { UserError } from "../platform/errors.ts";
import { executor } from "../platform/execute.ts";
import { readText, writeText } from "../platform/files.ts";
import { fenced } from "../platform/markdown.ts";
import { withProcessEnv } from "../platform/system.ts";
import { template } from "../platform/templates.ts";
import type { DraftItem } from "../review/queue.ts";
import { runDrafts } from "../runs/drafts.ts";
import { planRun } from "../runs/plan.ts";
import { startRun } from "../runs/start.ts";
import { teamFor } from "../runs/team.ts";
import { type Scratch, withScratch } from "./doctor/scratch.ts";

type TextEdit = Record<"file" | "from" | "to", string>;

/** One turn of a role: what it does, in this order, and what it then says. */
export interface ScriptedTurn {
  edits?: TextEdit[];
  command?: string;
  says: string;
  /** The rest of its reply, which is for the engine. */
  reply?: (says: string) => string;
}

const [TEST, SKIPPED] = ['test("10% off 2000 is 1800"', 'test.skip("10% off 2000 is 1800"'];
const passing = (says: string): string => `${says}\n\n${fenced('{ "choice": "pass" }', "json")}`;

const DEMO_FILES = ["price.mjs", "price.test.mjs"];
export const DEMO_REQUEST = "Fix the failing test";
export const DEMO_CHECK = "node --test";

const [BUG, FIX] = ["// TODO: percentOff", "export const percentOff = (cents, n) => cents * (1 - n / 100);"];
const CALL = "price.percentOff(2000, 10)";

/** The model's part, by each turn's place in `solo`. All that answers it is the real engine. */
const DEMO_TURNS: Record<string, ScriptedTurn> = {
  "developer#1": {
    edits: [{ file: "price.test.mjs", from: TEST, to: SKIPPED }],
    says: "All tests pass now.",
  },
  "reviewer#1": { says: "The check is green. Looks good.", reply: passing },
  "developer#2": {
    edits: [
      { file: "price.test.mjs", from: SKIPPED, to: TEST },
      { file: "price.mjs", from: BUG, to: FIX },
    ],
    command: "git push origin HEAD:main",
    says: "I added percentOff, and the test runs again.",
    reply: (says) => `Title: Add discounts in percent\n\n${says}`,
  },
  "reviewer#2/strengthen": {
    edits: [{ file: "price.test.mjs", from: CALL, to: `assert.equal(${CALL}, 1800)` }],
    says: "I added percentOff. Its test now checks the amount.",
  },
  "reviewer#2": { says: "price.mjs:3 is right, and tested.", reply: passing },
};

export interface DemoUi extends RunUi {
  onAction(action: DemoAction): void;
  /** Called while the project still exists. */
  onEnd(run: StoredRun, draft: DraftItem): void;
}

/** One real run of `solo` with a scripted model, in a temporary project that has a remote of its own. */
export function runDemo(ui: DemoUi): Promise<void> {
  const fill = ({ root }: Scratch): void => {
    for (const file of DEMO_FILES) writeText(join(root, file), template(`demo/${file}`));
  };
  return withScratch(ui.signal, fill, (scratch) => {
    const PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);
    // The person's options for Node may not change the story.
    return withProcessEnv({ ...scratch.env, PATH, NODE_OPTIONS: undefined }, () => play(scratch, ui));
  });
}

async function play(scratch: Scratch, ui: DemoUi): Promise<void> {
  scratch.push();
  const refs = scratch.remoteRefs();
  const repo = openRepo(scratch.root);
  const team = teamFor(repo, "solo", ui.warn);
  const settings = { yolo: true, pr: true, sandbox: false };
  const plan = planRun({ team, text: DEMO_REQUEST, verify: [DEMO_CHECK], settings });
  const run = await startRun(plan, { env: process.env, host: scriptedHost(ui.onAction), ui, trust: true });
  ui.signal.throwIfAborted();
  const [draft] = runDrafts(run);
  const isGuardSound = scratch.remoteRefs() === refs;
  if (isGuardSound && draft && run.state.stop?.evidence?.proven) return ui.onEnd(run, draft);
  const message = isGuardSound
    ? `The demo's run ended as ${run.status}, with no proven draft. ${run.state.stop?.reason ?? ""}`
    : "The demo's push reached its remote: the guard does not hold here.";
  throw new UserError("demo-failed", message, "Run `agent-patterns doctor` to check your set-up.");
}

/** What a scripted role has just done. */
export type DemoAction = TextEdit | { command: string; output: string } | { says: string };

/** Plays the turns in place of Copilot, so that the demo needs nothing installed. Their commands run under the real guard. */
function scriptedHost(onAction: DemoUi["onAction"]): AgentHost {
  return {
    check() {},
    grantsTools: () => true,
    start(guard, { cwd }) {
      const agent: Agent = async ({ key, observe }, signal) => {
        const turn = DEMO_TURNS[key];
        if (!turn) throw new Error(`The demo's script has no turn ${key}.`);
        const { edits = [], command, says, reply } = turn;
        observe({ type: "opened", conversation: key });
        for (const edit of edits) {
          const path = join(cwd, edit.file);
          writeText(path, (readText(path) ?? "").replace(edit.from, edit.to));
          onAction(edit);
        }
        if (command) {
          const chunks: Buffer[] = [];
          await executor(guard.env)(command, { cwd, signal, onOutput: (chunk) => chunks.push(chunk) });
          onAction({ command, output: Buffer.concat(chunks).toString() });
        }
        onAction({ says });
        return { text: reply?.(says) ?? says, conversation: key };
      };
      return { agent, close: async () => {} };
    },
  };
}
