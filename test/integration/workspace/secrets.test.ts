import { expect, test } from "vitest";
import { serveGitHub } from "../../support/github.ts";
import { codesOf, developer, does, FIX, PASS, project, publishedPaths, SOLO } from "../../support/project.ts";
import { team } from "../../support/script.ts";

const KEY = "sk-4f9a7c21e0b84d63";
const ENV = `# Local settings\r\nNODE_ENV=development\r\nDB_PASSWORD=postgres\r\nAWS_REGION=ap-northeast-2\r\nMODEL=gpt-4o-2024-08-06\r\nAPI_URL=http://localhost:3000\r\nexport STRIPE="${KEY}"\r\n`;

async function publishing() {
  const box = await project({
    config: "verify: sh check.sh\npublish: draft\ncopy: [.env, deps/.env]\nlimits: { solo: 1 }",
  });
  box.write(".env", ENV);
  box.write("deps/.env", "INNER=9d8c7b6a5f4e3d2c\n");
  return { box, github: await serveGitHub(box), refs: box.remoteRefs() };
}

test.each([
  ["empties .gitignore", ": > .gitignore; git add -A; git commit -m All", /\.env$/],
  ["copies .env", "cp .env config.txt", /config\.txt \(\.env: STRIPE\)$/],
  ["writes a variable's value into the source", 'echo "# $API_TOKEN" >> add.sh', /add\.sh \(API_TOKEN\)$/],
  ["copies one from an ignored folder", "cp deps/.env config.txt", /config\.txt \(deps\/\.env: INNER\)$/],
  ["writes it into a binary file", "printf '\\0%s' $API_TOKEN > data.bin", /data\.bin \(API_TOKEN\)$/],
])("when the author %s, nothing is committed", async (_, command, message) => {
  const { box, refs } = await publishing();
  await developer(box, command);
  const run = await box.json([...SOLO, "--pr", "--worktree"], { env: { API_TOKEN: "t0ps3cret-value" } });
  expect(run).toMatchObject({ exitCode: 3 });
  expect(run.concerns).toContainEqual({ code: "secret", message: expect.stringMatching(message) });
  expect([
    box.git("branch", "--list", "agent/*"),
    box.remoteRefs(),
    run.files.some(({ path }) => path === ".env"),
  ]).toEqual(["", refs, false]);
});

test("a secret in a file that LFS keeps is found too", async () => {
  const { box } = await publishing();
  box.git("lfs", "install", "--local", "--skip-repo");
  box.write(".gitattributes", "*.dat filter=lfs -text\n");
  box.commit();
  await developer(box, "cp .env big.dat");
  expect(codesOf(await box.json([...SOLO, "--pr"]))).toContain("secret");
});

test("settings, stand-ins and what the repository already holds raise no alarm", async () => {
  const { box } = await publishing();
  box.write("fixture.txt", "public-t3st-key\n");
  box.commit();
  await developer(
    box,
    "grep -v STRIPE .env > .env.example; cp fixture.txt again.txt; echo /etc/ssl/my.pem > notes.txt",
  );
  const env = { TEST_KEY: "public-t3st-key", APP_CREDENTIALS: "/etc/ssl/my.pem" };
  expect(codesOf(await box.json(SOLO, { env }))).not.toContain("secret");
});

test("what the base ignores stays out of the commit, whatever becomes of the rules", async () => {
  const box = await project({ config: "" });
  await developer(box, "echo other > .gitignore; mkdir deps logs; touch deps/a logs/a.log logs/README");
  expect(publishedPaths(box, await box.json([...SOLO, "--pr"]))).toEqual([".gitignore", "logs/README"]);
});

test("a value from .env that a role quotes is masked in the pull request and the commit", async () => {
  const { box, github } = await publishing();
  await box.model(
    team({ developer: [does(FIX, `Title: Use ${KEY}\n\nThe key is ${KEY}.`)], reviewer: [PASS] }),
  );
  const run = await box.json([...SOLO, "--pr"]);
  expect(github.pulls[0].body).toContain("The key is [redacted].");
  expect(
    JSON.stringify([github.pulls, box.remoteRefs(), box.git("log", run.work.branch), run]),
  ).not.toContain(KEY.slice(3));
});
