import { serveGitHub } from "./github.ts";
import { sandbox } from "./sandbox.ts";
import { label, triager } from "./triage.ts";

export async function triageBox(script = triager(() => [label("bug")]), config = "") {
  const box = sandbox();
  if (config) box.write(".github/agent-patterns/config.yaml", config);
  return { box, github: await serveGitHub(box), calls: await box.model(script) };
}

export const statesOf = (items) => Object.fromEntries(items.map(({ value, state }) => [value, state]));
