import { expect, test } from "vitest";
import { withHost } from "../support/host.ts";
import { installed, sandbox } from "../support/sandbox.ts";
import { bash, choose, GOOD, team } from "../support/script.ts";

const SETTINGS = "../home/.copilot/settings.json";
const NO_YOLO = '{ "permissions": { "disableBypassPermissionsMode": "disable" } }';
const RUN = ["run", "code_generation", "Fix it", "--yolo"];

const fixing = () =>
  team({ developer: [[bash("touch fix.txt"), "Fixed."]], reviewer: [choose("pass", GOOD)] });

test("a sandbox setting stops a run before any model call, unless the person waives it", async () => {
  const box = await installed();
  const calls = await box.model(fixing());
  box.write(SETTINGS, '{ "sandbox": { "enabled": true } }');
  const { exitCode, stderr } = await box.cli(RUN);
  expect([exitCode, calls]).toEqual([1, []]);
  expect(stderr).toMatch(/settings\.json asks for a sandbox.*-- --no-sandbox/s);

  expect((await box.json([...RUN, "--", "--no-sandbox"])).status).toBe("passed");
});

test("Copilot still drops that setting under --acp, which is why we refuse", async () => {
  const box = sandbox();
  await box.model(() => "Hello.");
  box.write(SETTINGS, '{ "sandbox": { "enabled": true } }');
  const plain = box.path("../bin/copilot");
  // Takes our waiver away again, so that Copilot has only the setting to go by.
  const copilot = `${process.cwd()}/node_modules/.bin/copilot`;
  const script = `for word do shift; [ "$word" = --no-sandbox ] || set -- "$@" "$word"; done; exec '${copilot}' "$@"`;
  box.write(plain, `#!/bin/sh\n${script}\n`, 0o755);
  box.env.PATH = `${box.path("../bin")}:${box.env.PATH}`;
  // A slash command calls no model, so its answer arrives as a failure.
  await expect(withHost(box, { passed: ["--no-sandbox"] }, (turn) => turn("/sandbox"))).rejects.toThrow(
    "disabled for this session (your saved setting is enabled)",
  );
});

test("when policy has turned --yolo off, the message names it, and single tools can still be granted", async () => {
  const box = await installed();
  const calls = await box.model(fixing());
  box.write(SETTINGS, NO_YOLO);
  for (const args of [RUN, RUN.slice(0, -1)]) {
    const { exitCode, stderr } = await box.cli(args);
    expect([exitCode, calls]).toEqual([1, []]);
    expect(stderr).toContain("permissions.disableBypassPermissionsMode");
    expect(stderr).not.toMatch(/(add|with) --yolo/i);
  }
  expect((await box.json([...RUN, "--", "--allow-tool=shell"])).status).toBe("passed");
  expect(box.exists("fix.txt")).toBe(true);
});

test("a policy that is in no file of ours is found when the conversation opens", async () => {
  const box = sandbox();
  const calls = await box.model(() => "Hello.");
  box.write("../elsewhere/settings.json", NO_YOLO);
  const copilot = `${process.cwd()}/node_modules/.bin/copilot`;
  box.write(
    "../bin/copilot",
    `#!/bin/sh\nCOPILOT_HOME='${box.path("../elsewhere")}' exec '${copilot}' "$@"\n`,
    0o755,
  );
  box.env.PATH = `${box.path("../bin")}:${box.env.PATH}`;
  await expect(withHost(box, {}, (turn) => turn("Work."))).rejects.toThrow(
    "disableBypassPermissionsMode in your organization's managed settings",
  );
  expect(calls).toEqual([]);
});

test.each([
  ["is gone by the time that it is started", 'rm "$STAND_IN"'],
  ["cannot be executed", `printf '#!/no/such/shell\\n' > "$STAND_IN"`],
])("a run exits 1 with the reason when Copilot %s", async (_, sabotage) => {
  const box = await installed();
  const standIn = box.path("../bin/copilot");
  box.write(standIn, "#!/bin/sh\n", 0o755);
  // The guard's set-up calls git after Copilot has been found, and before it is started.
  const git = (await box.spawn("sh", ["-c", "command -v git"])).stdout;
  box.write(
    "../bin/git",
    `#!/bin/sh\n[ "$1" != --exec-path ] || { ${sabotage}; }\nexec '${git}' "$@"\n`,
    0o755,
  );
  const others = box.env.PATH.split(":").filter(
    (folder) => !box.exists(`${folder}/copilot`) || box.exists(`${folder}/node`),
  );
  const env = { STAND_IN: standIn, PATH: [box.path("../bin"), ...others].join(":") };
  const { exitCode, stderr } = await box.cli(RUN, { env });
  expect([exitCode, stderr]).toEqual([
    1,
    expect.stringMatching(/Copilot CLI is not on PATH|Copilot could not be started/),
  ]);
});

test("every role gets the AGENTS.md of the folder that the run starts in, and the person's shared skills stay", async () => {
  const box = sandbox();
  box.write("packages/cart/AGENTS.md", "Prices are whole cents.\n");
  box.write(
    "../home/.agents/skills/tidy/SKILL.md",
    "---\nname: tidy\ndescription: Sweeps the cellar\n---\nSweep.\n",
  );
  box.commit();
  // The box's own is the default one, and naming any hides those skills.
  delete box.env.COPILOT_HOME;
  const calls = await box.model(fixing());
  await box.cli(["run", "solo", "Fix it", "--yolo"], { cwd: box.path("packages/cart"), reject: true });
  const sent = calls.map((call) => JSON.stringify(call));
  expect(sent.filter((text) => !text.includes("Prices are whole cents."))).toEqual([]);
  expect(sent[0]).toContain("Sweeps the cellar");
});
