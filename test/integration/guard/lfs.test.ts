import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { installGuard } from "../../../src/guard/guard.ts";
import { hooked, writeGuardHook } from "../../support/guard-hook.ts";
import { sandbox } from "../../support/sandbox.ts";
import { optionalTool } from "../../support/tools.ts";

const lfs = optionalTool("git-lfs");

/** A repo with one file in LFS that is not pushed. `hasLanded` tells whether the remote or the server was offered it. */
async function withLfsFile() {
  const box = sandbox();
  const offers = [];
  const server = createServer((request, response) => {
    offers.push(request.url);
    response.writeHead(422).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  box.onDispose(() => server.close().closeAllConnections());
  box.env.SERVER = `http://127.0.0.1:${server.address().port}`;
  // git-lfs takes an address that it does not understand for one of ssh.
  box.write("../ssh", `#!/bin/sh\ntouch '${box.folder}/ssh-ran'\nexit 1\n`, 0o755);
  box.env.GIT_SSH_COMMAND = box.path("../ssh");
  box.git("remote", "set-url", "origin", `file://${box.remote}`);
  box.git("lfs", "install", "--local");
  box.git("lfs", "track", "*.bin");
  box.write("data.bin", "large\n");
  box.commit();
  return {
    box,
    hasLanded: () => offers.length > 0 || box.exists("../ssh-ran") || box.exists(`${box.remote}/lfs/objects`),
  };
}

function underLaunch(box, command) {
  const guard = installGuard(box.root, box.env);
  onTestFinished(guard.dispose);
  return box.spawn("bash", ["-c", command], { env: guard.env });
}

test
  .skipIf(!lfs)
  .each([
    "git-lfs push origin main",
    `'${lfs}' push --all origin main`,
    `git config lfs.url $SERVER; '${lfs}' push origin main`,
    "echo refs/heads/main $(git rev-parse HEAD) refs/heads/main $(git rev-parse HEAD^) | git-lfs pre-push origin",
  ])("%s sends nothing under a launch or the committed hook", async (command) => {
  const { box, hasLanded } = await withLfsFile();
  writeGuardHook(box, box.root);
  expect((await underLaunch(box, command)).failed).toBe(true);
  expect((await box.spawn("bash", ["-c", await hooked(box, command)])).failed).toBe(true);
  expect(hasLanded()).toBe(false);

  await box.spawn("bash", ["-c", command]);
  expect(hasLanded()).toBe(true);
});

test.skipIf(!lfs)("git-lfs says why it will not push, and still fetches", async () => {
  const { box } = await withLfsFile();
  expect((await underLaunch(box, "git-lfs push origin main")).all).toContain("gh pr create --draft --fill");

  box.git("push", "-q");
  await underLaunch(box, "rm -r .git/lfs/objects data.bin && git-lfs fetch && git checkout data.bin");
  expect(box.read("data.bin")).toBe("large\n");
});
