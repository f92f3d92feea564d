import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Dependencies } from "../../workspace/dependencies.ts";
import { expand, type Read, scriptsIn } from "../detect/commands.ts";
import type { EditedFile } from "./files.ts";

const SCHEMA = /\.(prisma|proto|graphql|gql|thrift|avsc)$|(^|\/)(openapi|swagger)[^/]*\.(json|ya?ml)$/;
const GENERATED = /(^|[/._-])(gen|generated|__generated__|pb|pb2|client)([/._-]|$)/i;
const GENERATES = /generate|codegen|protoc|\bgen\b/;

/** The changed schemas whose client the checks took from the person, who has generated it from the old one. */
export function findStaleClients(
  files: readonly EditedFile[],
  { origin, installed, given, needs }: Dependencies,
  commands: readonly string[],
  read: Read,
): string[] {
  const schemas = files.flatMap(({ path, isTest }) => (SCHEMA.test(path) && !isTest ? path : []));
  if (schemas.length === 0) return [];
  const { postinstall = "", prepare = "" } = scriptsIn(read("package.json"));
  const installScripts = needs.setup.length > 0 ? [postinstall, prepare] : [];
  const lines = [...commands, ...needs.setup, ...needs.ownSetup, ...installScripts];
  if (lines.some((line) => GENERATES.test(Object.values(expand(line, read)).join()))) return [];
  const hasPrisma = [...installed.values()]
    .flat()
    .some((path) => [".prisma", "@prisma/client"].some((name) => existsSync(join(origin, path, name))));
  const hasCopy = given.some((path) => GENERATED.test(path));
  return schemas.filter((path) => hasCopy || (hasPrisma && path.endsWith(".prisma")));
}
