import { stringify } from "yaml";
import { FileError, systemCode } from "../../platform/errors.ts";
import { CONFIG_FILE } from "../../platform/places.ts";
import { detectCargo, detectDotnet, detectGo, detectGradle, detectMake, detectMaven } from "./build-tools.ts";
import { detectJavaScript } from "./javascript.ts";
import { detectPython } from "./python.ts";
import { type Declared, RepoFiles } from "./repo-files.ts";

export type DetectedChecks = Required<Declared>;

type Detector = (files: RepoFiles) => Declared;

const ECOSYSTEMS: Detector[] = [
  detectJavaScript,
  detectPython,
  detectCargo,
  detectGo,
  detectMaven,
  detectGradle,
  detectDotnet,
];

/** The checks that the files at the repo's root declare. It runs none, and a file that it cannot read is a note. */
export function detectChecks(root: string): DetectedChecks {
  const files = new RepoFiles(root);
  const found = ECOSYSTEMS.map((detector) => attempt(detector, files));
  // Beside another manifest, `make test` mostly runs the same tests again.
  if (!found.some(({ verify }) => verify?.length)) found.push(attempt(detectMake, files));
  const all = (key: keyof Declared): string[] => found.flatMap((declared) => declared[key] ?? []);
  return { verify: all("verify"), setup: all("setup"), notes: all("notes") };
}

function attempt(detector: Detector, files: RepoFiles): Declared {
  try {
    return detector(files);
  } catch (error) {
    if (!(error instanceof FileError) && !systemCode(error)) throw error;
    return { notes: [`No check was taken from a file that cannot be read. ${(error as Error).message}`] };
  }
}

/** One sentence for a repo with no `verify`, which gives the line to add. */
export function verifyHint(root: string): string {
  const { verify } = detectChecks(root);
  const line = verify.length > 0 ? configLine("verify", verify) : "verify: [<your test command>]";
  return `To have every pass checked, add \`${line}\` to ${CONFIG_FILE}.`;
}

export function configLine(key: "verify" | "setup" | "copy", commands: string[]): string {
  const list = stringify(commands, { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 });
  return `${key}: ${list.trim()}`;
}
