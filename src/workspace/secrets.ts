import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { namesIn } from "../platform/files.ts";
import { secretsOf } from "../platform/secrets.ts";
import { normalize } from "../platform/text.ts";
import { isDisposable } from "./tool-output.ts";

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
export function knownSecrets(origin: string, ignored: readonly string[], env: NodeJS.ProcessEnv): Secret[] {
  const named = (name: string, value: string | undefined): Secret[] =>
    secretsOf({ [name]: value }).map((secret) => ({ name, value: secret }));
  // Git lists an ignored folder, such as `secrets/`, without its files.
  const files = ignored.flatMap((path) =>
    path.endsWith("/") && !isDisposable(path)
      ? readIfAllowed(() => namesIn(join(origin, path)), []).map((name) => path + name)
      : path,
  );
  const keys = files
    .filter((file) => KEY_FILE.test(file))
    .flatMap((file) => {
      const value = keyIn(textOf(join(origin, file)));
      return value ? { name: "key", value, file } : [];
    });
  const inFiles = files.filter(isEnvFile).flatMap((file) =>
    Object.entries(parseEnv(textOf(join(origin, file))) as NodeJS.Dict<string>).flatMap(
      ([name, value = ""]) => {
        const isKey = KEY_SIGNS.some((sign) => sign.test(value));
        return [...named(name, value), ...(isKey ? [{ name, value }] : [])].map((secret) => ({
          ...secret,
          file,
        }));
      },
    ),
  );
  return [...Object.entries(env).flatMap(([name, value]) => named(name, value)), ...inFiles, ...keys];
}

/** A part of a key file that no other has. A certificate is public, and the first line of a key is its format's. */
function keyIn(text: string): string | undefined {
  const body = /PRIVATE KEY-----([\s\S]*?)-----END/.exec(text)?.[1];
  const words = (body ?? (text.includes("-----BEGIN") || text.startsWith("{") ? "" : text)).match(
    /[\w+/=-]{24,}/g,
  );
  return words?.at(words.length > 2 ? -2 : -1);
}

function textOf(path: string): string {
  return readIfAllowed(
    () => (statSync(path).size > LARGEST_ENV_FILE ? "" : normalize(readFileSync(path, "utf8"))),
    "",
  );
}

/** What we cannot read, a role cannot either. */
function readIfAllowed<Value>(read: () => Value, otherwise: Value): Value {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
