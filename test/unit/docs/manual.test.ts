import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES, READMES, read, shellBlocks } from "../../support/manual.ts";

const readme = read("README.md");

test("the README's test command is one that CI runs", () => {
  const [[, command]] = shellBlocks("README.md");
  expect(read(".ci/run").split("\n")).toContain(command);
});

test("the README quotes the whole flow of solo", () => {
  const [, quoted] = /```yaml\n(.*?)\n```/s.exec(readme);
  expect(quoted).toBe(/^steps:(\n .*)+/m.exec(read("templates/patterns/solo/pattern.yaml"))[0]);
});

test("every link in the manual leads to a file and a heading, and every page is in the README", () => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...READMES, "AGENTS.md", ...PAGES].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return existsSync(path) && (!anchor || anchorsOf(path).includes(anchor)) ? [] : `${page} ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(PAGES.filter((page) => !readme.includes(`(${page})`))).toEqual([]);
});
