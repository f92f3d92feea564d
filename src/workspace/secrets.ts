import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { ignoredPaths } from "../git/status.ts";
import { compact } from "../platform/collections.ts";
import { orUndefined } from "../platform/errors.ts";
import { namesIn } from "../platform/files.ts";
import { envSecrets } from "../platform/secrets.ts";
import { normalize } from "../platform/text.ts";
import { isDisposable } from "./ecosystems.ts";

/** A value that must not leave the machine. */
export interface Secret {
  value: string;
  /** The variable that holds it. */
  name: string;
  /** The ignored file that sets it, unless it comes from the environment. */
  file?: string;
  /** It is not known to be the person's, and only looks like a secret. */
  isByShape?: boolean;
}

const ENV_FILE = /(^|\/)(\.env(\.[^/]*|rc)?|[^/]+\.env|\.dev\.vars)$/;
const KEY_FILE =
  /(^|\/)id_(rsa|dsa|ecdsa|ed25519)$|\.(pem|key|p8)$|(credentials|service.?account)[^/]*\.json$/i;
const LARGEST_ENV_FILE = 1_000_000;
// Under any name, a key looks unlike a setting such as `development`, `us-east-1` or a plain URL.
const KEY_SIGNS = [
  /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12,}|[a-z\d]{24,}/i,
  /^(?=.*\d)(?=.*[a-z])(?=.*[A-Z!#$%^&*])[\w!#$%^&*+=-]{10,}$/,
  /^(?=.*(secret|token|passw))[\w-]{12,}$/i,
];

export function isEnvFile(path: string): boolean {
  return ENV_FILE.test(path);
}

/** The secrets of the environment, and of the person's ignored .env files and key files. */
export function knownSecrets(origin: string, ignored = ignoredPaths(origin)): Secret[] {
  const inVariables = (variables: NodeJS.Dict<string>, file?: string): Secret[] =>
    Object.entries(variables).flatMap(([name, value = ""]) => {
      const isKey = file && KEY_SIGNS.some((sign) => sign.test(value));
      const values = compact([...envSecrets({ [name]: value }), isKey && value]);
      return values.map((value) => ({ name, value, file }));
    });
  // Git lists an ignored folder, such as `secrets/`, without its files. What we cannot read, a role cannot either.
  const files = ignored.flatMap((path) => {
    if (!path.endsWith("/") || isDisposable(path)) return path;
    return orUndefined(() => namesIn(join(origin, path)).map((name) => path + name)) ?? [];
  });
  const inFiles = files.flatMap((file) => {
    const path = join(origin, file);
    if (!isEnvFile(file) && !KEY_FILE.test(file)) return [];
    const text =
      orUndefined(() => statSync(path).size <= LARGEST_ENV_FILE && readFileSync(path, "utf8")) || "";
    const key = KEY_FILE.test(file) && keyIn(normalize(text));
    if (key) return { name: "key", value: key, file };
    return isEnvFile(file) ? inVariables(parseEnv(normalize(text)) as NodeJS.Dict<string>, file) : [];
  });
  return [...inVariables(process.env), ...inFiles];
}

/** A part of a key file that no other has. A certificate is public, and the first line of a key is its format's. */
function keyIn(text: string): string | undefined {
  const body = /PRIVATE KEY-----([\s\S]*?)-----END/.exec(text)?.[1];
  const isBare = !text.includes("-----BEGIN") && !text.startsWith("{");
  const words = (body ?? (isBare ? text : "")).match(/[\w+/=-]{24,}/g);
  return words?.at(words.length > 2 ? -2 : -1);
}
