import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";

const files = readdirSync("src", { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => ({ file, layer: file.split(sep)[0], text: readFileSync(join("src", file), "utf8") }));

// The table in the docs is the one place where the order stands.
const layers = [
  .../## Folders of `src\/`.*?\n## /s
    .exec(readFileSync("docs/architecture.md", "utf8"))[0]
    .matchAll(/^\| `(\w+)\/` \|/gm),
].map(([, name]) => name);

test("the docs list every folder of src", () => {
  const folders = new Set(files.filter(({ file }) => file.includes(sep)).map(({ layer }) => layer));
  expect(layers.toSorted()).toEqual([...folders].sort());
});

test("a folder imports only from those listed above it", () => {
  const upward = files.flatMap(({ file, layer, text }) =>
    [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, path]) => relative("src", join("src", dirname(file), path)))
      .filter(
        (target) => layers.includes(layer) && layers.indexOf(target.split(sep)[0]) > layers.indexOf(layer),
      )
      .map((target) => `${file} imports ${target}`),
  );
  expect(upward).toEqual([]);
});

test.each([
  ["asks which system it is on", /process\.platform|\bisWindows\b|"win32"|"darwin"|\bplatform\(\)/],
  ["calls rmSync or cpSync, which fail on Windows for a path that is not ASCII", /\b(rm|cp)Sync\b/],
  ["looks for a program, or picks a shell or a process group", /from "which"|\bshell: true|\bdetached: true/],
])("no folder but platform/ %s", (_, sign) => {
  const found = files.filter(({ layer, text }) => layer !== "platform" && sign.test(text));
  expect(found.map(({ file }) => file)).toEqual([]);
});
