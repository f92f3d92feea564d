import type { Material } from "./material.ts";

const IMAGE =
  /\[?!\[[^\]]*\](?:\([^)]*\)|\[[^\]]*\])(?:\]\([^)]*\))?|<(?:img|video)\b[^>]*>|^[ \t]*https:\/\/(?:\S+\/user-attachments\/assets\/\S+|\S+\.(?:png|jpe?g|gif|webp|mp4|mov)(?:\?\S*)?)[ \t]*$/gim;
// What an issue form or a template leaves when nothing is typed into it.
const SCAFFOLD =
  /<!--[\s\S]*?-->|^ {0,3}#{1,6} .*|^\*\*.*\*\*:?\s*$|_No response_|^\s*[-*] \[[ x]\].*|^\[.*\]: \S+|<\/?\w[^>]*>/gim;

/** Whether an issue has images, and whether they are all that it has below its title. */
export function imagesIn([issue, ...comments]: readonly Material[]): "none" | "some" | "only" {
  const body = issue?.text.replace(/^.*/, "") ?? "";
  const text = [body, ...comments.map(({ text }) => text)].join("\n");
  const rest = text.replace(IMAGE, "");
  if (rest === text) return "none";
  const words = rest
    .replace(SCAFFOLD, "")
    .replace(/\b(see|the|this|attached|screenshots?|images?|above|below)\b/gi, "");
  return /[\p{L}\p{N}]/u.test(words) ? "some" : "only";
}
