import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { tsImport } from "tsx/esm/api";

rmSync("dist", { recursive: true, force: true });

// Bundled CommonJS needs only Node's own modules. A real `require` would let js-yaml search the disk for esprima.
const REQUIRE = "const require=process.getBuiltinModule;";

const inputs = await Promise.all([
  // Hooks and wrappers start often, and each loads only its own chunks.
  bundle({
    entryPoints: {
      bin: "src/bin.ts",
      hook: "src/cli/hook.ts",
      "test-wrapper": "src/checks/runners/wrapper.ts",
    },
    splitting: true,
    banner: { js: REQUIRE },
    // A crash is reported with its places in the source. The source itself stays out of the package.
    sourcemap: "external",
    sourcesContent: false,
  }),
  // A project's checks load this with --require, to read the result of each test.
  bundle({
    entryPoints: { "test-preload": "src/checks/runners/preload.ts" },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
  }),
]);
chmodSync("dist/bin.js", 0o755);
// The parser finds its WebAssembly beside its own file, and so cannot be bundled.
const PARSER = "node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter";
cpSync(`${PARSER}.js`, "dist/parser/tree-sitter.cjs");
for (const name of ["", "-javascript", "-typescript", "-tsx", "-python", "-go", "-rust", "-java", "-cpp"])
  cpSync(`${PARSER}${name}.wasm`, `dist/parser/tree-sitter${name}.wasm`);
writeFileSync("dist/LICENSES.txt", licenceNotices([...inputs.flat(), PARSER]));
// Node 20 cannot import TypeScript.
await tsImport("./generate.ts", import.meta.url);

/** Returns the files that went in. */
async function bundle(options) {
  const { metafile } = await build({
    outdir: "dist",
    bundle: true,
    format: "esm",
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
