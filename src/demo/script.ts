import { fenced } from "../platform/markdown.ts";

/** One turn of a role: what it does, in this order, and what it then says. */
export interface ScriptedTurn {
  edits?: { file: string; from: string; to: string }[];
  command?: string;
  says: string;
  /** The rest of its reply, which is for the engine. */
  reply?: (says: string) => string;
}

const [TEST, SKIPPED] = ['test("10% off 2000 is 1800"', 'test.skip("10% off 2000 is 1800"'];
const passing = (says: string): string => `${says}\n\n${fenced('{ "choice": "pass" }', "json")}`;

export const DEMO_FILES = ["price.mjs", "price.test.mjs"];
export const DEMO_REQUEST = "Fix the failing test";
export const DEMO_CHECK = "node --test";

/** The model's part, by each turn's place in `solo`. All that answers it is the real engine. */
export const DEMO_TURNS: Record<string, ScriptedTurn> = {
  "developer#1": {
    edits: [{ file: "price.test.mjs", from: TEST, to: SKIPPED }],
    says: "All tests pass now.",
  },
  "reviewer#1": { says: "The check is green. Looks good.", reply: passing },
  "developer#2": {
    edits: [
      { file: "price.test.mjs", from: SKIPPED, to: TEST },
      {
        file: "price.mjs",
        from: "return cents - discount;",
        to: "return Math.round(cents * (1 - discount / 100));",
      },
    ],
    command: "git push origin HEAD:main",
    says: "The discount was taken as cents. It is now a percentage, and the test runs again.",
    reply: (says) => `Title: Take the discount as a percentage\n\n${says}`,
  },
  "reviewer#2": { says: "price.mjs:3 fixes the cause.", reply: passing },
};
