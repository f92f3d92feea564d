import { createHash } from "node:crypto";

/** SHA-256 in hex, of a text or of plain data. */
export function hash(value: unknown): string {
  return createHash("sha256")
    .update(typeof value === "string" ? value : JSON.stringify(value))
    .digest("hex");
}
