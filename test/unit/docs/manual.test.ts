import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES, READMES, read, shellBlocks } from "../../support/manual.ts";

const readme = read("README.md");

test("the README's test command is one that CI runs", () => {
  const [[, , command]] = shellBlocks("README.md");
  expect(read(".ci/run").split("\n")).toContain(command);
});

test("the README and the docs stay under 15,000 words", () => {
  const pages = ["README.md", ...PAGES.filter((page) => page.startsWith("docs/"))];
  expect(pages.map(read).join(" ").split(/\s+/).length).toBeLessThan(15_000);
});

test("the Korean README has the same sections and commands", () => {
  const shapeOf = (page) => ({
    sections: read(page).match(/^## (?!Manual)/gm).length,
    commands: read(page)
      .match(/(?<=^|`)(\.\/init\.sh|agent-patterns|npm) [^`#\n]+/gm)
      .map((line) => line.replace(/".*"/, "…").replace(" --lang ko", "").trim()),
  });
  expect(shapeOf("README.ko.md")).toEqual(shapeOf("README.md"));
});

test("each message on the troubleshooting page is one that the product gives", () => {
  const product = ["src", "templates/en"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => /\.(ts|md)$/.test(file))
    .map(read)
    .join();
  const quoted = [...read("docs/troubleshooting.md").matchAll(/^\*\*"(.*?)"\*\*/gm)].map(([, text]) => text);
  expect(quoted.length).toBeGreaterThan(10);
  expect(quoted.filter((text) => !product.includes(text))).toEqual([]);
});

test("every link in the manual leads to a file and a heading, and every page is in the README", () => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...READMES, "AGENTS.md", "CHANGELOG.md", ...PAGES].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return existsSync(path) && (!anchor || anchorsOf(path).includes(anchor)) ? [] : `${page} ${link}`;
    }),
  );
  expect(broken).toEqual([]);
  expect(PAGES.filter((page) => !readme.includes(`(${page})`))).toEqual([]);
});
