import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";

const tier = (name, include, globalSetup, more = {}) => ({
  extends: true,
  test: { name, include, globalSetup, ...more },
});

const STRAY = join(tmpdir(), "ap-stray");
const MAIN_JOB = "test/e2e/main-job.test.ts";

export default defineConfig({
  test: {
    projects: [
      tier("unit", ["test/unit/**/*.test.ts"]),
      // Loading the whole CLI again for each file would add a fifth to the time. So no test in these two may mock a module.
      tier("process", ["test/process/**/*.test.ts"], "test/support/build.ts", { isolate: false }),
      tier("integration", ["test/integration/**/*.test.ts"], "test/support/build.ts", { isolate: false }),
      tier("main", [MAIN_JOB], "test/support/pack.ts"),
      tier("e2e", ["test/{e2e,contract}/**/*.test.ts"], "test/support/pack.ts", { exclude: [MAIN_JOB] }),
    ],
    // A command that escapes its box must still reach neither the network nor the developer's own state.
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_HOME: STRAY,
      GH_CONFIG_DIR: STRAY,
      XDG_STATE_HOME: STRAY,
      XDG_CACHE_HOME: STRAY,
    },
    // These only end a hang. Speed is measured in bench/.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    chaiConfig: { truncateThreshold: 400 },
    expect: { requireAssertions: true, poll: { timeout: 90_000, interval: 50 } },
    // Vitest would leave one core free. More workers than cores gain nothing.
    maxWorkers: "100%",
  },
});
