import type { EditedFile } from "../changed-files.ts";
import type { CheckResult } from "../results.ts";

/** All that was seen of a change. Each trial holds only the checks and tests that it needed, and is absent if none. */
export interface Observed {
  files: EditedFile[];
  before: CheckResult[];
  after: CheckResult[];
  /** The change's tests on the old code. It is `before` itself if the change touches no test. */
  oldCode?: CheckResult[];
  /** The tests as they were, on the new code. */
  oldTests?: CheckResult[];
  /** The checks as they were defined, on the new code. */
  oldChecks?: CheckResult[];
  /** The tests that seem to be fixed, once more on each side. */
  repeats?: { oldCode: CheckResult[]; after: CheckResult[] };
  /** Other runs on the base and on the candidate, such as a second try of what failed. */
  others?: { before: CheckResult[][]; after: CheckResult[][] };
}
