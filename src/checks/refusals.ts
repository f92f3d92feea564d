// What the sandbox has refused a failing check, and the line of config that allows it.

import { dirname } from "node:path";
import type { Openings, Sandbox } from "../guard/sandbox.ts";
import { unique } from "../platform/collections.ts";
import { UserError } from "../platform/errors.ts";
import { failingPart } from "../platform/excerpt.ts";
import { CONFIG_FILE, isInside, pathWithin } from "../platform/paths.ts";
import { stripControls } from "../platform/text.ts";
import type { CheckResult } from "./results.ts";

// Linux says the first, and macOS the second.
const REFUSED_WRITE = /read-only file system|EPERM: operation not permitted/i;
const PATH = /(?<![\w.:/-])\/[^\s'"`:,()‘’]+/g;

function failureText(results: CheckResult[]): string {
  const failing = results.filter(({ exitCode }) => exitCode !== 0);
  const parts = failing.flatMap((check) => [check, ...(check.report?.tests ?? [])]);
  return stripControls(parts.map(({ output }) => output).join("\n"));
}

export function refusedWrites(results: CheckResult[]): string[] {
  const lines = failureText(results).split("\n");
  const refused = lines.filter((line) => REFUSED_WRITE.test(line));
  return unique(refused.flatMap((line) => line.match(PATH)?.at(-1) ?? []));
}

type NameTest = (name: string) => boolean;

/** For checks that pass outside the sandbox. `isUsed` says whether the project's files name a variable. */
export function sandboxRefusal(results: CheckResult[], sandbox: Sandbox, isUsed: NameTest): UserError {
  const [text, { home, withheld, occupant }] = [failureText(results), sandbox];
  const { hide } = sandbox.policy({ name: "checks" });
  const short = (path: string): string =>
    isInside(home.path, path) ? `~/${pathWithin(home.path, path)}` : path;
  const folderToOpen = (path: string): string => (dirname(path) === home.path ? path : dirname(path));
  const write = unique(refusedWrites(results).map(folderToOpen));
  const canOpen = (path: string): boolean => path !== "/tmp" && !isInside(path, occupant.repo.root);
  const read = hide.filter((path) => canOpen(path) && text.includes(path));
  const isKnown = write.length + read.length > 0;
  const isNeeded = (name: string): boolean => text.includes(name) || (!isKnown && isUsed(name));
  const env = occupant.isForeign ? [] : withheld.filter(isNeeded);
  const needs: Openings = { read: read.map(short), write: write.map(short), env };
  const given = Object.entries(needs).filter(([, list]) => list.length > 0);
  const keys = given.map(([key, list]) => `${key}: ${JSON.stringify(list)}`);
  const { command } = results.find(({ exitCode }) => exitCode !== 0) ?? {};
  const message = `This check fails only in the sandbox, also on the old code: ${command}\n${failingPart(text, 1000).trim()}`;
  const unknown = occupant.isForeign
    ? "Somebody else's code gets no network and no secret."
    : "Open what it needs under `sandbox` in the config.";
  const allow = `To allow it, add \`sandbox: { ${keys.join(", ")} }\` to ${CONFIG_FILE}, and start again.`;
  const fix = keys.length > 0 ? allow : unknown;
  return new UserError("sandbox-refused", message, `${fix} --no-sandbox does without the sandbox.`);
}
