// What the team has learned reaches the person.

import { expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { developer, does, FIX, project, SOLO } from "../../support/project.ts";
import { team, withBlock } from "../../support/script.ts";

test("a judge's last notes reach the terminal, the record and the pull request, as text", async () => {
  const box = await project();
  const reviewer = [
    withBlock("No.", { choice: "revise", notes: ["Outdated."] }),
    withBlock("Yes.", { choice: "pass", notes: "It overflows <b>past</b> 2^63." }),
  ];
  await box.model(team({ developer: [does(FIX)], reviewer }));
  const { stderr } = await box.cli([...SOLO, "--pr", "--hold"]);
  const { notes, record } = await box.json(["runs", "show"]);
  const [{ body }] = await itemsOf(box);
  expect(notes).toEqual(["It overflows <b>past</b> 2^63."]);
  expect(stderr).toContain(`Note: ${notes[0]}`);
  for (const page of [box.read(record), body])
    expect(page).toMatch(/A judge's note:\*\* It overflows (?!<b>)/);
});

test("under --strict a concern vetoes a pass", async () => {
  const box = await project();
  await developer(box, `${FIX}; echo '# noqa' >> add.sh`);
  expect((await box.json([...SOLO, "--strict"])).status).toBe("unresolved");
  expect((await box.json(SOLO)).status).toBe("passed");
});

test.each([
  ['{"dependencies":{"a":"1"}}', 1],
  ['{"version":"2.0.0"}', 0],
])("the person is told to install only if the packages change: %s", async (manifest, count) => {
  const box = await project({ files: { "package.json": "{}" } });
  await developer(box, `echo '${manifest}' > package.json`);
  const { notices } = await box.json(SOLO);
  expect(notices.filter((text) => text.includes("npm install"))).toHaveLength(count);
});
