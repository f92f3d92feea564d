import { withFrontmatter } from "../agents/frontmatter.ts";
import type { GeneratedAgent } from "../agents/render.ts";
import { leadHooks, roleHooks } from "../guard/agent-hooks.ts";

/** An agent's file as `init` writes it, with its hooks. */
export function agentText({ name, role, data, body }: GeneratedAgent): string {
  return withFrontmatter({ data: { ...data, hooks: role ? roleHooks() : leadHooks(name) }, body });
}
