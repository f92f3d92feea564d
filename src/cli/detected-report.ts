import { configLine, type DetectedChecks, VERIFY_HINT } from "../checks/detect/detect.ts";
import { plain } from "../platform/text.ts";
import { color, print } from "./output.ts";

/** Says what a first `init` chose as the repo's checks. */
export function printDetected(detected: DetectedChecks): void {
  const keys = (["verify", "setup"] as const).filter((key) => detected[key].length > 0);
  if (keys.length > 0) print("\nThese commands were detected in the repo and added to the config:");
  for (const key of keys) print(`  ${color.bold(plain(configLine(key, detected[key])))}`);
  if (detected.verify.length === 0) print(`\nNo test command was found. ${VERIFY_HINT}`);
  for (const note of detected.notes) print(plain(note));
}
