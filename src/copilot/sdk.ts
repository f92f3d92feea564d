// Only what we use of the SDK, so that a dynamic import of it still lets the bundler drop the rest.
export { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
