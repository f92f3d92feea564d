// Saves the bundle's bytecode. V8 compiles a function when it is first called, so a few commands run first.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { CODE_CACHE, loadBundle } from "../src/bundle.ts";

const COMMANDS = [
  "init --all --lang en --mcp playwright --devcontainer --actions",
  "lint",
  "run orchestrator --dry-run",
];

const { cli, script } = loadBundle();
const repo = mkdtempSync(join(tmpdir(), "agent-patterns-build-"));
try {
  execFileSync("git", ["init", "-q", repo]);
  for (const command of COMMANDS) await cli.main(["-C", repo, ...command.split(" ")]);
  writeFileSync(CODE_CACHE, gzipSync(script.createCachedData()));
} finally {
  rmSync(repo, { recursive: true, force: true });
}
