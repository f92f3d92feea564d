import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { secretsOf } from "../platform/secrets.ts";
import { normalize } from "../platform/text.ts";

/** A value that must not leave the machine. */
export interface Secret {
  value: string;
  /** The variable that holds it. */
  name: string;
  /** The ignored file that sets it, unless it comes from the environment. */
  file?: string;
}

const ENV_FILE = /(^|\/)(\.env(\.[^/]*|rc)?|[^/]+\.env|\.dev\.vars)$/;
const LARGEST_ENV_FILE = 1_000_000;
// Under any name, a key looks unlike a setting such as `development`, `us-east-1` or a plain URL.
const KEY_SIGNS = [
  /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12,}|[a-z\d]{24,}/i,
  /^(?=.*\d)(?=.*[a-z])(?=.*[A-Z!#$%^&*])[\w!#$%^&*+=-]{10,}$/,
  /^(?=.*(secret|token|passw))[\w-]{12,}$/i,
];

/** The secrets of the environment, and of the person's ignored .env files. */
export function knownSecrets(origin: string, ignored: readonly string[], env: NodeJS.ProcessEnv): Secret[] {
  const named = (name: string, value: string | undefined): Secret[] =>
    secretsOf({ [name]: value }).map((secret) => ({ name, value: secret }));
  const inFiles = ignored
    .filter((file) => ENV_FILE.test(file))
    .flatMap((file) =>
      Object.entries(variablesIn(join(origin, file))).flatMap(([name, value = ""]) => {
        const isKey = KEY_SIGNS.some((sign) => sign.test(value));
        return [...named(name, value), ...(isKey ? [{ name, value }] : [])].map((secret) => ({
          ...secret,
          file,
        }));
      }),
    );
  return [...Object.entries(env).flatMap(([name, value]) => named(name, value)), ...inFiles];
}

function variablesIn(path: string): NodeJS.Dict<string> {
  try {
    return statSync(path).size > LARGEST_ENV_FILE
      ? {}
      : (parseEnv(normalize(readFileSync(path, "utf8"))) as NodeJS.Dict<string>);
  } catch {
    return {}; // What we cannot read, a role cannot either.
  }
}
