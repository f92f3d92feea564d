import { SandboxManager, type SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import type { Policy } from "./confine.ts";
import { isInside } from "./paths.ts";

// The library wraps one fixed line, so the command reaches that line through a variable.
const COMMAND = "AGENT_PATTERNS_COMMAND";

/** The words that go before a command. A hidden folder is refused here, where bubblewrap would show an empty one. */
export async function libraryWords({ hide, read, write, isOffline }: Policy): Promise<string[]> {
  const isInWritable = (path: string): boolean => write.some((each) => isInside(each, path));
  const denyWrite = [...hide, ...read].filter((path) => !write.includes(path) && isInWritable(path));
  // With no list of domains the network stays open.
  const domains = isOffline ? { allowedDomains: [], deniedDomains: [] } : {};
  SandboxManager.updateConfig({
    network: { ...domains, allowLocalBinding: true, allowAllUnixSockets: !isOffline },
    filesystem: { denyRead: hide, allowRead: [...read, ...write], allowWrite: write, denyWrite },
    allowPty: true,
  } as SandboxRuntimeConfig);
  const line = await SandboxManager.wrapWithSandbox(`eval "exec $${COMMAND}"`, "bash");
  // The library has a TMPDIR of its own.
  const command = `$(printf '%q ' env "TMPDIR=\${TMPDIR-/tmp}" "$@")`;
  return ["/bin/bash", "-c", `export ${COMMAND}="${command}"; ${line}`, "bash"];
}
