import { readFileSync } from "node:fs";
import Mustache from "mustache";
import { packagePath } from "../package.ts";
import { memoize } from "./collections.ts";

export const LANGUAGES = ["en", "ko"] as const;
export type Language = (typeof LANGUAGES)[number];

/** A file of `templates/`, as it is. */
export const template = memoize((path: string) => readFileSync(packagePath("templates", path), "utf8"));

/** Fills a Mustache template, whose partials are other templates.
 * Values go in as they are: the caller escapes them for where they stand. */
export function fill(path: string, view: object): string {
  return Mustache.render(template(path), view, template, { escape: String });
}
