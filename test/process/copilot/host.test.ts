import { resolve } from "node:path";
import { expect, test } from "vitest";
import { refuseSandbox, requireHooks } from "../../../src/copilot/settings.ts";
import { withHost } from "../../support/host.ts";
import { sandbox } from "../../support/sandbox.ts";
import { imitating } from "../../support/systems.ts";

function withPeer(version) {
  const box = sandbox();
  box.write("../bin/copilot", `#!/bin/sh\nexec node '${resolve("test/support/acp-peer.mjs")}'\n`, 0o755);
  const log = box.path("../peer.log");
  Object.assign(box.env, {
    PATH: `${box.path("../bin")}:${box.env.PATH}`,
    PEER_VERSION: version,
    PEER_LOG: log,
  });
  return {
    box,
    received: () =>
      box
        .read(log)
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
  };
}

test("a Copilot that is too old is refused before any prompt", async () => {
  const { box, received } = withPeer("1.0.9");
  await expect(withHost(box, {}, (turn) => turn("Work."))).rejects.toMatchObject({
    code: "old-copilot",
    message: expect.stringContaining("1.0.9 is too old"),
  });
  expect(received().map(({ method }) => method)).toEqual(["initialize"]);
});

test("a cancel answers every permission request with `cancelled`", async () => {
  const { box, received } = withPeer("1.1.0");
  const stop = new AbortController();
  const permit = async () => {
    stop.abort(new Error("Stopped."));
    return "yes";
  };
  await expect(withHost(box, {}, (turn) => turn("Work.", { permit, signal: stop.signal }))).rejects.toThrow(
    "Stopped.",
  );
  const answers = received().flatMap(({ id, result }) => (result ? `${id} ${result.outcome.outcome}` : []));
  expect(answers).toEqual(["before cancelled", "after cancelled"]);
});

test("Copilot's --sandbox is refused with the reason, where ours is not on", () => {
  expect(() => refuseSandbox(["--sandbox"], sandbox().env)).toThrow("Copilot's own does nothing");
});

test("an organization's sandbox cannot be waived", async () => {
  const box = sandbox();
  box.write("../GitHubCopilot/managed-settings.json", '{ "sandbox": { "enabled": true } }');
  const env = { ...box.env, PROGRAMFILES: box.folder };
  await imitating("win32", () =>
    expect(() => refuseSandbox(["--no-sandbox"], env)).toThrow("managed-settings.json asks"),
  );
});

test("a policy that allows only managed hooks is refused before any turn", async () => {
  const box = sandbox();
  box.write("../GitHubCopilot/managed-settings.json", '{ "allowManagedHooksOnly": true }');
  const env = { ...box.env, PROGRAMFILES: box.folder };
  await imitating("win32", () =>
    expect(() => requireHooks(box.root, env)).toThrow("sets allowManagedHooksOnly"),
  );
});
