import { parse } from "jsonc-parser";
import { normalize } from "../platform/text.ts";
import { buildScripts, hasCurrentPackages } from "./node-packages.ts";

/** How one language's packages get installed. */
export interface Ecosystem {
  /** Whether an ignored path holds installed packages. */
  installed: RegExp;
  /** Those that mean that an install has been done. */
  main: RegExp;
  /** The files that say what to install. */
  manifests: string[];
  /** A command that does nothing but install what they say. */
  install: RegExp;
  /** Whether the packages in this folder of the person's are those that its manifest names. */
  isCurrent?(folder: string): boolean;
  /** The project's own steps of that install, which a copy of the packages does not replace. */
  ownSteps?(folder: string, command: string): string[];
}

const FLAGS = String.raw`( --?[\w-]+(=\S+)?)*`;

export const ECOSYSTEMS: Ecosystem[] = [
  {
    installed:
      /(^|\/)(node_modules|\.yarn\/(cache|unplugged|install-state\.gz)|\.pnp\.(cjs|loader\.mjs|data\.json))$/,
    main: /(^|\/)(node_modules|\.pnp\.cjs)$/,
    manifests: [
      ...["package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock"],
      ...["pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock", "bun.lockb", "patches/*.patch"],
    ],
    install: new RegExp(`^(npm (ci|i|install)|(pnpm|bun) (i|install)|yarn( install)?)${FLAGS}$`),
    isCurrent: hasCurrentPackages,
    ownSteps: buildScripts,
  },
  {
    installed: /(^|\/)(\.?venv|[^/]+\.egg-info)$/,
    main: /(^|\/)\.?venv$/,
    manifests: [
      "pyproject.toml",
      "setup.py",
      "setup.cfg",
      "*requirements*.txt",
      "requirements/*.txt",
      "uv.lock",
      "poetry.lock",
      "Pipfile*",
    ],
    install:
      /^(uv sync|poetry install|pipenv (install|sync)|\S*python[\d.]* -m venv|(\S*python[\d.]* -m |uv |\S*)pip3? install|git clean --force --quiet (uv|poetry)\.lock)( [^;&|]*)?$/,
  },
  {
    installed: /(^|\/)(vendor(\/bundle)?|\.bundle)$/,
    main: /(^|\/)vendor(\/bundle)?$/,
    manifests: ["composer.json", "composer.lock", "Gemfile", "Gemfile.lock", "go.mod", "go.sum"],
    install: new RegExp(`^((composer|bundle) install|go mod vendor)${FLAGS}$`),
  },
];

const INSTALL_KEYS = /[dD]ependencies|^(overrides|resolutions|workspaces|pnpm|packageManager)$/;

/** The part of a manifest that decides what is installed. A new script or version needs no install. */
export function installedPart(path: string, text = ""): string {
  if (!/(^|\/)package\.json$/.test(path)) return normalize(text).trim();
  const entries = Object.entries(parse(normalize(text)) ?? {}).filter(([key]) => INSTALL_KEYS.test(key));
  return JSON.stringify(entries.sort());
}
