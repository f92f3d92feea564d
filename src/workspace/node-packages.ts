import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { readLoosely } from "../platform/jsonc.ts";

const table = z.record(z.string(), z.string()).catch({});
const manifest = z.object({
  version: z.string().optional(),
  scripts: table,
  dependencies: table,
  devDependencies: table,
});
const lockfile = z.object({ packages: z.record(z.string(), z.object({ version: z.string().optional() })) });

const BUILDS = /gen|build|compile|tsc|patch|prepare|sync/i;
const INSTALLS_HOOKS = /^(husky|lefthook|simple-git-hooks)( install)?( \|\| true)?$/;

function manifestIn(folder: string): z.infer<typeof manifest> | undefined {
  return manifest.safeParse(readLoosely(join(folder, "package.json"))).data;
}

/** False after a pull, or a run, that added or upgraded a dependency which the person has yet to install. */
export function hasCurrentPackages(folder: string): boolean {
  // Yarn's Plug'n'Play has no folder to look into.
  if (existsSync(join(folder, ".pnp.cjs"))) return true;
  const { dependencies, devDependencies } = manifestIn(folder) ?? {};
  const lock = join(folder, "package-lock.json");
  const locked = existsSync(lock)
    ? lockfile.safeParse(parse(readFileSync(lock, "utf8"))).data?.packages
    : undefined;
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const path = join(folder, "node_modules", name);
    const [wanted, installed] = [locked?.[`node_modules/${name}`]?.version, manifestIn(path)?.version];
    return existsSync(path) && (!wanted || !installed || wanted === installed);
  });
}

/** The scripts by which an install builds something from the project's own files, as `prisma generate` does. */
export function buildScripts(folder: string, install: string): string[] {
  const { postinstall = "", prepare = "" } = manifestIn(folder)?.scripts ?? {};
  if (install.includes("--ignore-scripts")) return [];
  const names = [
    BUILDS.test(postinstall) && "postinstall",
    prepare && !INSTALLS_HOOKS.test(prepare) && "prepare",
  ];
  return names.flatMap((name) => (name ? `${install.split(" ")[0]} run ${name}` : []));
}
