import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import which from "which";
import { sandbox } from "../../support/sandbox.ts";
import { DEVCONTAINER, init } from "../../support/scaffold.ts";

const BASICS = ["sh", "bash", "git", "grep", "sed", "mkdir", "chmod", "tar", "gzip", "cat"];
const PLACE = 'place() { mkdir -p "$1"; echo "#!/bin/sh" > "$1/$2"; chmod +x "$1/$2"; }';
const STAND_INS = {
  uname: '[ "$1" = -s ] && echo Linux || echo aarch64',
  npm: `case "$*" in
    prefix*) echo "$HOME/npm" ;;
    "config get allow-"*) echo none ;;
    *--allow-git=root*git+*) place "$HOME/npm/bin" agent-patterns ;;
    *git+*) echo EALLOWGIT >&2; exit 1 ;;
    ci*--allow-git=root*) place node_modules/.bin agent-patterns ;;
    ci*) grep -q git+ package.json && exit 1; place node_modules/.bin agent-patterns ;;
    *@github/copilot) place "$HOME/npm/bin" copilot ;;
    *) place "$HOME/npm/bin" agent-patterns ;;
  esac`,
  curl: `case "$*" in
    */releases/latest) echo https://example.invalid/releases/tag/v2.0.0 ;;
    */v2.0.0/gh_2.0.0_linux_arm64.tar.gz) cd "$TMPDIR"; place gh_2.0.0_linux_arm64/bin gh; tar -cz gh_2* ;;
    */uv/install.sh) echo 'mkdir -p ~/.local/bin; cat ~/uv > ~/.local/bin/uv; chmod +x ~/.local/bin/uv' ;;
    *) exit 22 ;;
  esac`,
  "../uv": 'place "$HOME/.local/bin" az',
  oryx: "",
  mine: 'printf "[%s]" "$@" >> "$HOME/mine"',
};

/** A container in which nothing is installed yet, and every installer is a stand-in that logs its call. */
function container({ hook, choices, broken = [] } = {}) {
  const box = sandbox();
  if (hook) box.write(DEVCONTAINER, JSON.stringify({ postCreateCommand: hook }));
  init(box, { devcontainer: true, ...choices });

  const bin = join(box.home, "bin");
  box.write("../home/log", "");
  for (const [name, script] of Object.entries(STAND_INS)) {
    const body = broken.includes(name) ? "exit 1" : script;
    box.write(join(bin, name), `#!/bin/sh\n${PLACE}\necho "${name} $*" >> "$HOME/log"\n${body}\n`, 0o755);
  }
  for (const name of BASICS) symlinkSync(which.sync(name), join(bin, name));
  const PATH = `${bin}:${box.home}/npm/bin`;

  /** As the specification says: entries in parallel, a string through /bin/sh, an array as one argv. */
  async function postCreate({ env, cwd = box.root } = {}) {
    const results = await Promise.all(
      Object.values(JSON.parse(box.read(DEVCONTAINER)).postCreateCommand).map((command) => {
        const [file, ...args] = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
        return box.spawn(file, args, { cwd, env: { PATH, ...env } });
      }),
    );
    return {
      ok: results.every(({ failed }) => !failed),
      stderr: results.map(({ stderr }) => stderr).join(""),
    };
  }
  const tools = () =>
    ["copilot", "gh", "uv", "az", "agent-patterns"].filter((name) =>
      which.sync(name, { path: `${PATH}:${box.home}/.local/bin`, nothrow: true }),
    );
  return { box, postCreate, tools, log: () => box.read("../home/log") };
}

test.each([
  ["a string", `mine "a b" $((1 + 1)) && mine c # done`, "[a b][2][c]"],
  ["an array", ["mine", "a b", "$HOME", "&&", "c"], "[a b][$HOME][&&][c]"],
  ["an object", { one: ["mine", "a b"], two: "true" }, "[a b]"],
])("the user's hook runs as before when it is %s", async (_, hook, argv) => {
  const { box, postCreate, tools } = container({ hook });
  expect((await postCreate()).ok).toBe(true);
  expect(box.read("../home/mine")).toBe(argv);
  expect(tools()).toEqual(["copilot", "gh"]);
});

test("the user's failing hook still fails", async () => {
  expect((await container({ hook: "exit 3" }).postCreate()).ok).toBe(false);
});

describe("setup.sh", () => {
  const codespace = { env: { CODESPACES: "true" } };

  test("sets a Codespace up from a workspaceFolder below the root, and only once", async () => {
    const { box, postCreate, tools, log } = container({
      choices: { package: "git+https://example.invalid/a.git#v1&x" },
    });
    mkdirSync(box.path("apps/web"), { recursive: true });
    expect(await postCreate({ ...codespace, cwd: box.path("apps/web") })).toEqual({ ok: true, stderr: "" });
    expect(tools()).toEqual(["copilot", "gh", "uv", "az", "agent-patterns"]);
    expect(log()).toContain("--install-links git+https://example.invalid/a.git#v1&x\n");

    const once = log();
    await postCreate(codespace);
    expect(log()).toBe(once);
  });

  test.each([
    ["no hook", undefined, true],
    ["a hook", "true", false],
  ])("in a repo with %s of its own, installs the dependencies: %s", async (_, hook, installs) => {
    const { box, postCreate, log } = container({ hook });
    box.write(
      "package.json",
      '{ "devDependencies": { "agent-patterns": "git+https://example.invalid/a.git" } }',
    );
    box.write("package-lock.json", "{}");
    expect(await postCreate(codespace)).toEqual({ ok: true, stderr: "" });
    expect([box.exists("node_modules/.bin/agent-patterns"), log().includes("oryx build")]).toEqual([
      installs,
      installs,
    ]);
  });

  test("takes an optional tool that fails for a warning", async () => {
    const { postCreate, tools } = container({ broken: ["curl"] });
    const { ok, stderr } = await postCreate({ env: { AGENT_PATTERNS_EXTRAS: "1" } });
    expect(ok).toBe(true);
    expect(stderr.match(/(?<=warning: )\w+(?= could not be installed)/g)).toEqual(["gh", "uv", "az"]);
    expect(tools()).toEqual(["copilot"]);
  });

  test("fails without Copilot CLI", async () => {
    expect((await container({ broken: ["npm"] }).postCreate()).ok).toBe(false);
  });

  test("never asks for the bare name agent-patterns", async () => {
    const { box, postCreate, log } = container();
    expect(await postCreate(codespace)).toEqual({
      ok: true,
      stderr: expect.stringContaining("init --package"),
    });
    box.write("package.json", '{ "devDependencies": { "agent-patterns": "file:a.tgz" } }');
    expect(await postCreate(codespace)).toEqual({ ok: true, stderr: "" });
    expect(log()).not.toContain("agent-patterns");

    const ranged = container();
    ranged.box.write("package.json", '{ "devDependencies": { "agent-patterns": "^0.1.0" } }');
    await ranged.postCreate();
    expect(ranged.log().match(/^npm (install|ci) .*/gm)).toEqual([
      expect.stringContaining("@github/copilot"),
    ]);
  });
});
