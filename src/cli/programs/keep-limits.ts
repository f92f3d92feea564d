// The preToolUse and agentStop hook of Copilot's own UI. Any output but the one JSON reply would allow a call.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { answerHook } from "../../hosts/copilot/limits/answer.ts";
import { readSetup } from "../../hosts/copilot/limits/tally.ts";
import { BIN } from "../../package.ts";

const [folder = ""] = process.argv.slice(2);
const setup = readSetup(folder);
if (!setup) throw new Error(`${folder} is gone.`);

// Most calls need no evidence, and must not wait for the whole CLI to load.
const reply = await answerHook(setup, JSON.parse(readFileSync(0, "utf8")), async (question) => {
  const { status, stdout, stderr, error } = spawnSync(process.execPath, [BIN, "hook", folder, "ask"], {
    input: JSON.stringify(question),
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
    timeout: setup.patienceMs,
  });
  if (status !== 0) throw error ?? new Error(stderr.split("\n")[0]);
  return stdout.trim() || undefined;
});
if (reply) process.stdout.write(JSON.stringify(reply));
