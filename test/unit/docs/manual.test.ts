import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const read = (path) => readFileSync(path, "utf8");
const readme = read("README.md");
const [setUp] = [...readme.matchAll(/```sh\n(.*?)\n```/gs)].map(([, block]) =>
  block.split("\n").map((line) => line.replace(/ +#.*/, "")),
);

test("the README's set-up is what install.test.ts and CI run", () => {
  expect(setUp).toEqual(["./init.sh", "npm test"]);
  expect(read(".ci/run")).toMatch(/^npm test$/m);
});

test("the README quotes code_generation as it is", () => {
  const [, quoted] = /```yaml\n(.*?)\n```/s.exec(readme);
  expect(read("templates/patterns/code_generation/pattern.yaml").split("\n")).toEqual(
    expect.arrayContaining(quoted.split("\n")),
  );
});

test("every link in the manual leads to a file and a heading, and every page is in the README", () => {
  const docs = readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
  const examples = readdirSync("examples").map((name) => `examples/${name}/README.md`);
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = ["README.md", "README.ko.md", "AGENTS.md", ...docs, ...examples].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return existsSync(path) && (!anchor || anchorsOf(path).includes(anchor)) ? [] : `${page} ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect([...docs, ...examples].filter((page) => !readme.includes(`(${page})`))).toEqual([]);
});
