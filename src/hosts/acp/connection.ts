import { Readable, Writable } from "node:stream";
import type { ClientContext, RequestPermissionRequest, SessionUpdate } from "@agentclientprotocol/sdk";
import { version } from "../../package.ts";
import { SESSION_EVENT, type SessionEvent, SUBSCRIPTION, sessionEventSchema } from "./model-calls.ts";

export interface Listener {
  update(update: SessionUpdate): void;
  event(event: SessionEvent): void;
  /** The id of the chosen option, or undefined if the turn is cancelled. */
  permit(request: RequestPermissionRequest): Promise<string | undefined>;
}

export interface Connection {
  peer: ClientContext;
  /** Of the program at the other end, as it tells it. */
  peerVersion?: string;
  /** By conversation. One without a listener is not heard, which keeps a loaded history out of the new answer. */
  listeners: Map<string, Listener>;
  /** Conversations that are still being closed, and so cannot be loaded yet. */
  closing: Map<string, Promise<unknown>>;
}

/** Speaks the Agent Client Protocol with a child process. */
export async function connect(child: { stdin: Writable; stdout: Readable }): Promise<Connection> {
  const [input, output] = [Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)];
  const listeners = new Map<string, Listener>();
  // Loaded here, while the child is starting.
  const { client, ndJsonStream, PROTOCOL_VERSION } = await import("./sdk.ts");
  const { agent: peer } = client({ name: "agent-patterns" })
    .onNotification("session/update", ({ params }) => listeners.get(params.sessionId)?.update(params.update))
    .onNotification(SESSION_EVENT, sessionEventSchema, ({ params }) =>
      listeners.get(params.sessionId)?.event(params),
    )
    .onRequest("session/request_permission", async ({ params }) => {
      const optionId = await listeners.get(params.sessionId)?.permit(params);
      return {
        outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId },
      };
    })
    .connect(ndJsonStream(input, output as ReadableStream<Uint8Array>));
  const { agentInfo } = await peer.request("initialize", {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: { _meta: SUBSCRIPTION },
    clientInfo: { name: "agent-patterns", version },
  });
  return { peer, peerVersion: agentInfo?.version, listeners, closing: new Map() };
}
