import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { tsImport } from "tsx/esm/api";

rmSync("dist", { recursive: true, force: true });

// Bundled CommonJS needs only Node's own modules. A real `require` would let js-yaml search the disk for esprima.
const REQUIRE = "const require=process.getBuiltinModule;";

const inputs = await Promise.all([
  // Node starts CommonJS sooner than a module.
  bundle({
    entryPoints: ["src/bin.ts"],
    format: "cjs",
    outExtension: {},
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "binUrl" },
    banner: { js: '"use strict";const binUrl=require("node:url").pathToFileURL(__filename);' },
  }),
  // Hooks and shims start often, and each loads only its own chunks.
  bundle({ entryPoints: ["src/cli/programs/*.ts"], splitting: true, banner: { js: REQUIRE } }),
  // These two run inside a project's checks, to read the result of each test.
  bundle({
    entryPoints: { "test-preload": "src/checks/runners/preload.ts" },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
  }),
  bundle({ entryPoints: { "test-wrapper": "src/checks/runners/wrapper.ts" } }),
  // One function, for src/bundle.ts to call. A command's modules still run only when it imports them.
  bundle({
    entryPoints: { cli: "src/cli/main.ts" },
    format: "cjs",
    outExtension: {},
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "bundleUrl" },
    banner: { js: `(function(bundleUrl){"use strict";const module={};${REQUIRE}` },
    footer: { js: "return module.exports})" },
  }),
]);
writeFileSync("dist/package.json", JSON.stringify({ type: "commonjs" }));
chmodSync("dist/bin.js", 0o755);
writeFileSync("dist/LICENSES.txt", licenceNotices(inputs.flat()));
// Node 20 cannot import TypeScript.
await tsImport("./generate.ts", import.meta.url);
cacheBytecode();

/** Returns the files that went in. */
async function bundle(options) {
  const { metafile } = await build({
    entryNames: "[name]",
    outdir: "dist",
    bundle: true,
    format: "esm",
    outExtension: { ".js": ".mjs" },
    platform: "node",
    target: "node20.19",
    minify: true,
    metafile: true,
    legalComments: "none",
    // jsonc-parser's default entry is UMD, whose requires a bundler cannot follow.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    ...options,
  });
  return Object.keys(metafile.inputs);
}

function cacheBytecode() {
  const { status, stderr } = spawnSync(process.execPath, ["--import", "tsx", "scripts/code-cache.ts"], {
    // A variable such as GIT_DIR would lead its commands out of their scratch repo.
    env: { PATH: process.env.PATH, TMPDIR: process.env.TMPDIR },
  });
  if (status !== 0) console.warn(`The CLI may start more slowly: caching its bytecode failed.\n${stderr}`);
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
