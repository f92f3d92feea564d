import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import which from "which";
import { filesIn } from "../support/project.ts";
import { sandbox } from "../support/sandbox.ts";

const STORY =
  /model is scripted.*test\.skip.*Cheat caught.*push is refused.*Empty test caught.*Proven by a test: yes.*remote is unchanged.*draft PR from agent\//s;

test("the demo needs no Copilot, gh, repo or git identity, and leaves nothing behind", async () => {
  const box = sandbox();
  const [bin, home] = [box.path("../bin"), box.path("../new-home")];
  for (const folder of [bin, home]) mkdirSync(folder);
  for (const name of "node git sh bash cat mkdir mv rm ln chmod env cp sed tr grep dirname ps".split(" "))
    symlinkSync(which.sync(name), join(bin, name));

  const { exitCode, all } = await box.spawn(join(inject("packed").bin, "agent-patterns"), ["demo"], {
    cwd: home,
    env: { PATH: bin, HOME: home, XDG_CACHE_HOME: undefined },
  });
  expect(all).toMatch(STORY);
  expect(exitCode).toBe(0);
  expect([...readdirSync(home), ...readdirSync(box.env.TMPDIR)]).toEqual([]);
});

test("the person's repo, model and settings take no part in it", async () => {
  const box = sandbox();
  const calls = await box.model(() => "A real model.");
  box.write("../hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o755);
  box.git("config", "--global", "core.hooksPath", box.path("../hooks"));
  box.git("config", "--global", "commit.gpgSign", "true");
  box.git("config", "--global", "init.defaultBranch", "trunk");
  box.write("../home/.config/agent-patterns/config.yaml", "not: valid\n");
  const before = [filesIn(box.root), filesIn(box.path(".git")), box.remoteRefs()];

  const { exitCode, all } = await box.cli(["demo"], { env: { GIT_DIR: box.path(".git") } });
  expect(all).toMatch(STORY);
  expect({ exitCode, calls }).toEqual({ exitCode: 0, calls: [] });
  expect([filesIn(box.root), filesIn(box.path(".git")), box.remoteRefs()]).toEqual(before);
});
