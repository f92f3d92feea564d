import { resolve } from "node:path";
import which from "which";

/** A program that scripts/test-tools.sh installs where it can. A test that needs it is skipped without it. */
export const optionalTool = (name) =>
  which.sync(name, { path: resolve(".tools/bin"), nothrow: true }) ?? which.sync(name, { nothrow: true });
