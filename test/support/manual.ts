import { readdirSync, readFileSync } from "node:fs";

export const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

export const READMES = ["README.md", "README.ko.md"];

/** The pages that the README's table must list. */
export const PAGES = [
  ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
  ...readdirSync("examples").map((name) => `examples/${name}/README.md`),
];

/** The lines of each `sh` block, without their comments. */
export const shellBlocks = (page) =>
  [...read(page).matchAll(/```sh\n(.*?)\n```/gs)].map(([, block]) =>
    block.split("\n").map((line) => line.replace(/ +#.*/, "")),
  );

/** The commands of the README's table of everyday jobs, by job. */
export const everydayJobs = () =>
  Object.fromEntries(
    [...read("README.md").matchAll(/^\| (.*?) \| (`agent-patterns .*) \|$/gm)].map(([, job, cell]) => [
      job,
      [...cell.matchAll(/`(.*?)`/g)].map(([, line]) => line),
    ]),
  );
