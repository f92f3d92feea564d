import { stripControls } from "./text.ts";

export type Redact = (text: string) => string;

const SECRET_NAME =
  /TOKEN|SECRET|PASS(WORD|WD|PHRASE)|CREDENTIAL|CONNECTION_?STRING|COOKIE|HEADERS|(^|_)(PASS|PAT|AUTH|DSN)$|_PWD$|(^|_)(API|ACCESS|PRIVATE)?KEY(_|$)/i;
const SETTING_NAME = /_(TOKENS|NAME)$|^GIT_CONFIG_KEY_/;
const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !SETTING_NAME.test(name);
const GITHUB_TOKEN = /\b(ghs_[\w.-]{36,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})/g;
// The keys whose values are ours: codes, statuses, names from a pattern, ids and times.
const CODE_KEY =
  /^(code|status|type|kind|state|fault|because|ending|stoppedBy|publish|language|returns|history|choice|said|pattern|role|step|id|tree|commit|head|baseline|startedAt)$/;
// Shorter values, such as "true" or "4096", are settings and would blank out ordinary words.
const SHORTEST = 6;

/** The environment's secrets, known by their variables' names. */
export function envSecrets(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env)
    .flatMap(([name, value = ""]) => [
      ...(isSecretName(name) ? [value, ...value.split("\n")] : []),
      /:\/\/[^/:@\s]*:([^@\s]+)@/.exec(value)?.[1] ?? "",
    ])
    .filter((secret) => secret.trim().length >= SHORTEST);
}

/** The names of the variables that hold a secret. */
export function secretVariables(env: NodeJS.ProcessEnv): string[] {
  return Object.keys(env).filter((key) => isSecretName(key) || envSecrets({ [key]: env[key] }).length > 0);
}

/** The environment for somebody else's code. */
export function withoutSecrets(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const secret = secretVariables(env);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !secret.includes(name)));
}

/** Those of the secrets that stand in plain data. */
export function secretsIn(secrets: Iterable<string>, data: unknown): string[] {
  const texts: string[] = [];
  JSON.stringify(data, (_, value: unknown) => {
    if (typeof value === "string") texts.push(value, stripControls(value));
    return value;
  });
  return [...new Set(secrets)].filter((secret) => texts.some((text) => text.includes(secret)));
}

/** A function that blanks out the environment's secrets, and those `known` from another environment. */
export function redactor(known: Iterable<string> = []): Redact {
  const secrets = [...envSecrets(process.env), ...known].sort((a, b) => b.length - a.length);
  const blank = (text: string): string =>
    secrets
      .reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text)
      .replace(GITHUB_TOKEN, "[redacted]");
  return (text) => {
    // Colour codes can split a secret, as grep's do, and would later be stripped from it.
    const blanked = blank(text);
    const bare = stripControls(blanked);
    return bare === blanked || blank(bare) === bare ? blanked : blank(bare);
  };
}

/** A copy of plain data with its free text redacted. A secret such as `passed` must not rewrite a status. */
export function redactDeep<Value>(redact: Redact, data: Value): Value {
  const replacer = (key: string, value: unknown): unknown =>
    typeof value === "string" && !CODE_KEY.test(key) ? redact(value) : value;
  return JSON.parse(JSON.stringify(data, replacer));
}
