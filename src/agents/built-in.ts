/** Copilot's own agents that can neither edit nor push under a lead of ours. */
export const READING_AGENTS: readonly string[] = ["explore", "code-review", "task"];
