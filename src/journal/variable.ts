/** Holds the run's folder in every process of the run. It is how `once` finds the journal. */
export const RUN_VARIABLE = "AGENT_PATTERNS_RUN";
