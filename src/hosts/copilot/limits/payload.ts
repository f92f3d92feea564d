import * as z from "zod/mini";

// An id becomes part of a path.
const id = z.string().check(z.regex(/^[\w-]+$/));

/** What Copilot hands every hook. */
export const hookPayload = z.looseObject({ sessionId: id, parentAgentId: z.optional(id) });
