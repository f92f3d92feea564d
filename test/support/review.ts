import { itemsOf } from "./drafts.ts";
import { serveGitHub } from "./github.ts";
import { sandbox } from "./sandbox.ts";

export async function withIssue(more) {
  const box = sandbox();
  const github = await serveGitHub(box);
  return { box, github, issue: github.addIssue(more), review: (...args) => box.cli(["review", ...args]) };
}

export const states = async (box) => (await itemsOf(box)).map(({ state }) => state);
