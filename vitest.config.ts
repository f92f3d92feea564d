import { defineConfig } from "vitest/config";

const tier = (name, include, globalSetup, exclude = []) => ({
  extends: true,
  test: { name, include, exclude, globalSetup },
});

const MAIN_JOB = "test/e2e/main-job.test.ts";

export default defineConfig({
  test: {
    projects: [
      tier("unit", ["test/unit/**/*.test.ts"]),
      tier("process", ["test/process/**/*.test.ts"], "test/support/build.ts"),
      tier("main", [MAIN_JOB], "test/support/pack.ts"),
      tier("e2e", ["test/{e2e,contract}/**/*.test.ts"], "test/support/pack.ts", [MAIN_JOB]),
    ],
    // These only end a hang. Speed is measured in bench/.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { requireAssertions: true, poll: { timeout: 90_000, interval: 50 } },
    // Tests mostly wait for other processes, so every core can have a worker.
    maxWorkers: "100%",
  },
});
