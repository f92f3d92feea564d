// The hooks in our agents' own files. They hold wherever such an agent runs, and touch no other use of Copilot.
import { isDeepStrictEqual } from "node:util";
import { HOME } from "../platform/places.ts";
import { quote } from "../platform/shell.ts";
import { fill, type Language } from "../platform/templates.ts";
import { GUARD_VARIABLE } from "./marker.ts";
import { guardHook } from "./repo-hook.ts";
import { denial, HOOK_FILE } from "./script.ts";

export const LEAD_SCRIPT = `${HOME}/lead.sh`;

/** Long enough for a slow test suite on two trees. */
export const HOOK_TIMEOUT_SEC = 3600;

type Hooks = Record<string, object[]>;

export function roleHooks(): Hooks {
  return { preToolUse: [guardHook()] };
}

/** Under a launch of ours they do nothing, since its plugin has the same hooks. */
export function leadHooks(pattern: string): Hooks {
  const hook = (event: string, matcher?: string): object => ({
    type: "command",
    ...(matcher && { matcher }),
    bash: `[ -z "$${GUARD_VARIABLE}" ] || exec cat >/dev/null; sh ${LEAD_SCRIPT} ${quote(pattern)} ${event} $PPID`,
    timeoutSec: HOOK_TIMEOUT_SEC,
  });
  return {
    sessionStart: [hook("start")],
    preToolUse: [guardHook(), hook("call", "task|write_agent")],
    agentStop: [hook("stop")],
    sessionEnd: [hook("end")],
  };
}

/** A lead may call only `safe` agents. `judges` are told when there is no evidence. */
export function leadScript(language: Language, safe: readonly string[], judges: readonly string[]): string {
  const anyOf = (agents: readonly string[]): string =>
    agents.map((agent) => `*${quote(`"agent_type":"${agent}"`)}*`).join(" | \\\n    ") || "''";
  const say = (name: string, view = {}): string => fill(`${language}/${name}.md`, view).trim();
  const noEvidence = JSON.stringify(`${say("facts", { none: { notInstalled: true } })}\n\n`).slice(1, -1);
  return fill("guard/lead.sh", {
    hookFile: HOOK_FILE,
    refusal: quote(denial(say("unguarded-agent"))),
    safe: anyOf(safe),
    judges: anyOf(judges),
    addNote: quote(
      `s/"toolArgs":[{]/"modifiedArgs":{/; s|[{,]"prompt":"|&${noEvidence.replace(/[\\&|]/g, "\\$&")}|`,
    ),
  });
}

/** An agent's frontmatter without our hooks, which need no trust and which a launch has no use for. */
export function withoutOwnHooks({ hooks, ...rest }: Record<string, unknown>): Record<string, unknown> {
  const isOurs = [roleHooks(), leadHooks(String(rest.name))].some((ours) => isDeepStrictEqual(hooks, ours));
  return hooks === undefined || isOurs ? rest : { ...rest, hooks };
}
