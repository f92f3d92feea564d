import type { Outage } from "../../journal/events.ts";
import { clock } from "../../platform/text.ts";

const CAUSES: Record<Outage, string> = {
  "rate-limit": "The provider's rate limit was reached.",
  server: "The provider failed.",
  network: "The provider cannot be reached.",
};

/** Why a run stands still at `now`. */
export function delayText({ fault, until }: { fault: Outage; until?: number }, now: number): string {
  const wait = until !== undefined && until > now ? ` ${clock(Math.ceil((until - now) / 1000) * 1000)}` : "";
  return `${CAUSES[fault]} Waiting${wait} to try again.`;
}
