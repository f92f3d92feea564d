// Draws docs/run.svg from a real run in a real terminal, with a scripted model: npx tsx scripts/picture.ts
import { rmSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { createBox } from "../test/support/box.ts";
import { installPacked } from "../test/support/pack.ts";
import { bash, team, withBlock } from "../test/support/script.ts";
import { shellTerminal } from "../test/support/terminal.ts";

const COMMAND = 'agent-patterns run "Fix the failing test" --yolo';
const [COLUMNS, CELL, LINE, MARGIN] = [100, 8.4, 19, 16];
const STYLES = {
  1: 'font-weight="bold"',
  2: 'opacity="0.6"',
  31: 'fill="#ff7b72"',
  32: 'fill="#56d364"',
  33: 'fill="#e3b341"',
  36: 'fill="#56d4dd"',
};

const isColour = (code) => /^3\d$/.test(code);
const limit = (test) => `exports.allows = (count) => ${test};`;
const writeLimit = (test) => bash(`echo '${limit(test)}' > limit.js`);
const TEST = `const assert = require("node:assert");
const { allows } = require("../limit.js");
require("node:test")("allows 100 requests", () => assert.deepEqual([allows(100), allows(101)], [true, false]));
`;

async function record(box) {
  box.write("package.json", JSON.stringify({ scripts: { test: "node --test" } }));
  box.write("limit.js", `${limit("count < 100")}\n`);
  box.write("test/limit.test.js", TEST);
  box.commit();
  await box.model(
    team({
      developer: [
        [writeLimit("count <= 101"), "Raised the limit."],
        [writeLimit("count <= 100"), "limit.js refused the hundredth request. It now allows exactly 100."],
      ],
      reviewer: [withBlock("The limit is right.", { choice: "pass" })],
    }),
  );
  const { screen } = shellTerminal(box, COMMAND, { width: COLUMNS });
  while (!screen().includes("[exit")) await setTimeout(200);
  if (!/vetoed.*Proven by a test: yes.*\[exit 0\]/s.test(screen()))
    throw new Error(`This is not the run that the README describes:\n${screen()}`);
  return `\x1b[2m$\x1b[0m ${COMMAND}\n${screen("-e").replace("[exit 0]", "").trimEnd()}`;
}

function svgOf(capture) {
  let active = [];
  const lines = capture.split("\n").map((line, row) => {
    const spans = line.split("\x1b").map((part) => {
      const [, codes = "", text] = /^(?:\[([\d;]*)m)?(.*)/.exec(part);
      for (const code of codes.split(";").filter(Boolean)) {
        const outlasts = (other) => code !== "0" && other !== code && !(isColour(code) && isColour(other));
        active = [...active.filter(outlasts), ...(code in STYLES ? [code] : [])];
      }
      const escaped = text.replace(/[<>&]/g, (symbol) => `&#${symbol.charCodeAt(0)};`);
      return text && `<${["tspan", ...active.map((code) => STYLES[code])].join(" ")}>${escaped}</tspan>`;
    });
    return `<text x="${MARGIN}" y="${MARGIN + LINE * (row + 0.75)}" xml:space="preserve">${spans.join("")}</text>`;
  });
  const [width, height] = [COLUMNS * CELL + 2 * MARGIN, lines.length * LINE + 2 * MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>',
    '<g fill="#e6edf3" font-family="ui-monospace, Menlo, Consolas, monospace" font-size="14">',
    ...lines,
    "</g></svg>\n",
  ].join("\n");
}

const packed = await installPacked();
const box = createBox(packed);
try {
  writeFileSync("docs/run.svg", svgOf(await record(box)));
} finally {
  await box.dispose();
  rmSync(packed.folder, { recursive: true, force: true });
}
