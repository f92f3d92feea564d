// Prints the tables of docs/performance.md, and fails on a miss. Arguments choose rows by a part of their name.
import { rmSync } from "node:fs";
import { cpus } from "node:os";
import { createBox } from "../test/support/box.ts";
import { installPacked } from "../test/support/pack.ts";
import { JOBS } from "./growth.ts";
import { RUN_TARGETS } from "./runs.ts";
import { TARGETS } from "./targets.ts";

const words = process.argv.slice(2);
const chosen = (rows) =>
  rows.filter(({ name }) => words.length === 0 || words.some((word) => name.includes(word)));
const number = (value, digits = 0) => value.toLocaleString("en", { maximumFractionDigits: digits });
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

function heading(...cells) {
  console.log();
  row(...cells);
  console.log(`|${"---|".repeat(cells.length)}`);
}

function judged(text, holds) {
  if (!holds) process.exitCode = 1;
  return holds ? text : `**${text}: missed**`;
}

async function inBox(work) {
  const box = createBox(packed);
  try {
    return await work(box);
  } finally {
    await box.dispose();
  }
}

const packed = await installPacked();
try {
  console.log(`${cpus().length} × ${cpus()[0].model}, ${process.platform}, Node ${process.versions.node}`);

  heading("What", "Measured", "At most", "From");
  for (const { name, most, measure } of chosen([...TARGETS, ...RUN_TARGETS])) {
    const { value, detail } = await inBox((box) => measure(box, packed));
    row(name, judged(number(value, value < 1 ? 3 : 2), !(value > most)), number(most, 2), detail);
  }

  heading("What", "Size", "Time, ms", "Peak memory, MB", "Copilot's memory, MB");
  for (const { name, sizes, inASecond, measure } of chosen(JOBS)) {
    const costs = [];
    for (const size of sizes) costs.push(await inBox((box) => measure(box, size)));
    const growth = (key) => {
      const [small, large] = costs.map((each) => each[key]);
      if (small === undefined) return "";
      const isSlow = key === "ms" && costs[sizes.indexOf(inASecond)]?.ms >= 1000;
      return judged(`${number(small)} → ${number(large)}`, !isSlow && large / small <= sizes[1] / sizes[0]);
    };
    row(name, sizes.map((size) => number(size)).join(" → "), growth("ms"), growth("mb"), growth("copilotMb"));
  }
} finally {
  rmSync(packed.folder, { recursive: true, force: true });
}
