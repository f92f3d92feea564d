import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { tsImport } from "tsx/esm/api";

rmSync("dist", { recursive: true, force: true });

const programs = readdirSync("src/cli/programs").map((file) => `src/cli/programs/${file}`);
const inputs = await bundle(["src/bin.ts", ...programs]);
chmodSync("dist/bin.js", 0o755);
writeFileSync("dist/LICENSES.txt", licenceNotices(inputs));
// Node 20 cannot import TypeScript.
await tsImport("./generate.ts", import.meta.url);

/** Returns the files that went in. */
async function bundle(entryPoints) {
  const { metafile } = await build({
    entryPoints,
    entryNames: "[name]",
    outdir: "dist",
    bundle: true,
    // One chunk per command, so that a command pays only for what it loads.
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    minify: true,
    metafile: true,
    legalComments: "none",
    // jsonc-parser's default entry is UMD, whose requires a bundler cannot follow.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    // Bundled CommonJS needs only Node's own modules. A real `require` would let js-yaml search the disk for esprima.
    banner: { js: "const require=process.getBuiltinModule;" },
  });
  return Object.keys(metafile.inputs);
}

function licenceNotices(inputs) {
  const folders = inputs.flatMap((input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  return `${notices.join(`\n\n${"-".repeat(72)}\n\n`)}\n`;
}
