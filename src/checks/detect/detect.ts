import { join, posix } from "node:path";
import { stringify } from "yaml";
import { FileError, systemCode } from "../../platform/errors.ts";
import { CONFIG_FILE } from "../../platform/places.ts";
import { inFolder } from "../project-folder.ts";
import { detectCargo, detectDotnet, detectGo, detectGradle, detectMake, detectMaven } from "./build-tools.ts";
import { detectJavaScript } from "./javascript.ts";
import { detectPython, PYTHON_MANIFESTS } from "./python.ts";
import { type Declared, RepoFiles } from "./repo-files.ts";

export type DetectedChecks = Required<Declared>;

type Detector = (files: RepoFiles) => Declared;

const ECOSYSTEMS: [Detector, manifests: string[]][] = [
  [detectJavaScript, ["package.json"]],
  [detectPython, PYTHON_MANIFESTS],
  [detectCargo, ["Cargo.toml"]],
  [detectGo, ["go.mod"]],
  [detectMaven, ["pom.xml"]],
  [detectGradle, ["settings.gradle", "settings.gradle.kts"]],
  [detectDotnet, ["*.sln"]],
];

const NOT_THE_PRODUCT =
  /(^|\/)(\..*|_.*|.*(example|sample|demo|fixture|template)s?|docs?|website|site|bench.*|fuzz|vendor|third[-_]party|node_modules|playground|tools|scripts|tests?|testdata|e2e)(\/|$)/i;
const [MOST_DEPTH, MOST_PACKAGES] = [3, 8];

/** The checks that the repo's files declare. It runs none, and a file that it cannot read is a note. */
export function detectChecks(root: string): DetectedChecks {
  const files = new RepoFiles(root);
  const found = ECOSYSTEMS.map(([detector]) => attempt(detector, files));
  // Beside another manifest, `make test` mostly runs the same tests again.
  const make = found.some(hasCheck) ? {} : attempt(detectMake, files);
  const nested = ECOSYSTEMS.flatMap(([detector, manifests], index) =>
    hasCheck(make) || hasCheck(found[index]) ? [] : inSubfolders(detector, manifests, files),
  );
  const all = (key: keyof Declared): string[] =>
    [...found, make, ...nested].flatMap((each) => each[key] ?? []);
  return { verify: all("verify"), setup: all("setup"), notes: all("notes"), unreadable: all("unreadable") };
}

function hasCheck(declared: Declared | undefined): boolean {
  return Boolean(declared?.verify?.length);
}

/** A back end or a package in a subfolder. One inside another is the outer one's to test. */
function inSubfolders(detector: Detector, manifests: string[], files: RepoFiles): Declared[] {
  const folders = [...new Set(manifests.flatMap((name) => files.nested(name)).map(posix.dirname))]
    .filter((folder) => folder.split("/").length <= MOST_DEPTH && !NOT_THE_PRODUCT.test(folder))
    .sort();
  const found = new Map<string, Declared>();
  for (const folder of folders) {
    if ([...found.keys()].some((outer) => folder.startsWith(`${outer}/`))) continue;
    const declared = attempt(detector, new RepoFiles(join(files.root, folder)));
    if (hasCheck(declared) || declared.unreadable) found.set(folder, declared);
    if (found.size > MOST_PACKAGES)
      return [
        { notes: [`More than ${MOST_PACKAGES} subfolders have tests of their own, so none was chosen.`] },
      ];
  }
  return [...found].map(([folder, { verify = [], setup = [], notes, unreadable }]) => {
    const there = (command: string): string => inFolder(folder, command);
    return {
      verify: verify.map(there),
      setup: setup.map(there),
      notes,
      unreadable: unreadable?.map((fault) => `${folder}/${fault}`),
    };
  });
}

function attempt(detector: Detector, files: RepoFiles): Declared {
  try {
    return detector(files);
  } catch (error) {
    if (!(error instanceof FileError) && !systemCode(error)) throw error;
    const { message } = error as Error;
    return {
      notes: [`No check was taken from a file that cannot be read. ${message}`],
      unreadable: [message],
    };
  }
}

export const VERIFY_HINT = `To have every pass checked, add \`verify: [<your test command>]\` to ${CONFIG_FILE}, or give a run --verify.`;

export function configLine(key: "verify" | "setup" | "copy", commands: string[]): string {
  const list = stringify(commands, { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 });
  return `${key}: ${list.trim()}`;
}

export function detectSetup(root: string): string[] {
  return detectChecks(root).setup;
}
