import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import pLimit from "p-limit";
import * as z from "zod";
import { compact } from "../platform/collections.ts";
import { errorMessage, UserError } from "../platform/errors.ts";
import { parseJson } from "../platform/text.ts";

interface Answer {
  ok: boolean;
  stdout: string;
  stderr: string;
  /** These come with `gh api --include`. */
  status?: number;
  headers: Map<string, string>;
  body: string;
}

interface Call {
  input?: string;
  /** Whether it changed nothing, judged by what gh said. Only then is it tried again when GitHub fails. */
  mayRepeat(stderr: string): boolean;
}

const READ: Call = { mayRepeat: () => true };
const NEEDS_LOGIN = 4;
const TIMEOUT_MS = 300_000;
// The user's settings must not colour what we parse.
const PLAIN = { NO_COLOR: "1", CLICOLOR_FORCE: "0", GH_FORCE_TTY: "", GH_PROMPT_DISABLED: "1" };
const RETRY_WAITS_MS = [500, 1500, 4000];
const MAX_LIMITED_TRIES = 3;
const MAX_WAIT_MS = 120_000;
// GitHub allows 80 writes a minute, and asks for a second between them when there are many.
const FREE_WRITES = 20;
const WRITE_GAP_MS = 1000;

export class GitHubError extends UserError {
  constructor(
    readonly status: number,
    request: string,
    said: string,
  ) {
    const [verb, fix] =
      status >= 500 ? ["failed on", "Wait a little"] : ["refused", "Check your access with `gh auth status`"];
    const hint = `${fix}, then try again. Nothing is done twice.`;
    super(status === 401 ? "no-gh" : "github", `GitHub ${verb} ${request}: ${said}`, hint);
  }
}

/** GitHub through gh, which owns the login. It keeps to the rate limits. */
export class GitHub {
  #writes = 0;
  // One call at a time, as GitHub asks, so that a wait for the limit holds every request back.
  readonly #inTurn = pLimit(1);

  /** `onWait` hears of each pause for the rate limit. */
  constructor(
    readonly root: string,
    private onWait?: (ms: number) => void,
  ) {}

  async get<Value>(path: string, schema: z.ZodType<Value>): Promise<Value> {
    return parseAnswer(schema, (await this.#request("GET", path)).body);
  }

  /** A GraphQL query's data. */
  async query<Value>(query: string, variables: object, data: z.ZodType<Value>): Promise<Value> {
    const { body } = await this.#request("POST", "graphql", { query, variables });
    return parseAnswer(z.object({ data }), body).data as Value;
  }

  /** An answer that is not JSON, such as a log. It can hold terminal codes. */
  async text(path: string): Promise<string> {
    const read = async (...flags: string[]): Promise<string> =>
      (await this.#request("GET", path, undefined, flags)).body;
    // Newer releases of gh print a coloured log only when told to, and older ones do not know the flag.
    return read("--allow-escape-sequences").catch((error) =>
      /unknown flag/.test(errorMessage(error)) ? read() : Promise.reject(error),
    );
  }

  /** Every entry of a list, which some answers hold under a `key`. A page is fetched only when it is reached. */
  async *list<Value>(path: string, entry: z.ZodType<Value>, key?: string): AsyncGenerator<Value> {
    const page = z.preprocess((answer) => (key ? Object(answer)[key] : answer), z.array(entry));
    let next: string | undefined = `${path}${path.includes("?") ? "&" : "?"}per_page=100`;
    while (next) {
      const { body, headers } = await this.#request("GET", next);
      yield* parseAnswer<Value[]>(page, body);
      next = /<([^>]+)>; rel="next"/.exec(headers.get("link") ?? "")?.[1];
    }
  }

  async all<Value>(path: string, entry: z.ZodType<Value>, key?: string): Promise<Value[]> {
    const entries = [];
    for await (const value of this.list(path, entry, key)) entries.push(value);
    return entries;
  }

  /** Gives the answer. It is never repeated when GitHub fails, since it may have been carried out. */
  async write(method: WriteMethod, path: string, body?: object, ...flags: string[]): Promise<string> {
    if (++this.#writes > FREE_WRITES) await setTimeout(WRITE_GAP_MS);
    return (await this.#request(method, path, body, flags)).body;
  }

  /** What one of gh's own commands printed. A failure is an error in gh's words. */
  async run(args: string[], call = READ): Promise<string> {
    const { ok, stdout, stderr } = await this.#inTurn(() => this.#persist(args, call));
    if (ok) return stdout;
    const hint = "Fix what gh reports, then try again. Nothing is done twice.";
    throw new UserError("gh-failed", `gh ${args.slice(0, 2).join(" ")} failed: ${stderr}`, hint);
  }

  async #request(method: string, path: string, body?: object, flags: string[] = []): Promise<Answer> {
    const args = compact(["api", path, "--include", `--method=${method}`, ...flags, body && "--input=-"]);
    // We send GraphQL only queries.
    const call = { input: JSON.stringify(body), mayRepeat: () => method === "GET" || path === "graphql" };
    const answer = await this.#inTurn(() => this.#persist(args, call));
    const { ok, status, stderr } = answer;
    const hint = "Check the network, `gh auth status`, and that a remote of this repository is on GitHub.";
    if (!status) throw new UserError("no-gh", `gh could not ask GitHub: ${stderr}`, hint);
    if (!ok) throw new GitHubError(status, `${method} ${path}`, stderr);
    return answer;
  }

  async #persist(args: string[], { input, mayRepeat }: Call): Promise<Answer> {
    const retryWaits = [...RETRY_WAITS_MS];
    for (let limited = 1; ; ) {
      const answer = await runGh(this.root, args, input);
      if (answer.ok) return answer;
      const asked = rateLimitWait(answer, limited);
      if (asked && (asked > MAX_WAIT_MS || limited++ === MAX_LIMITED_TRIES)) {
        const hint = `Try again in ${Math.ceil(asked / 60_000)} min. What is done so far is kept.`;
        throw new UserError("rate-limited", "GitHub's rate limit is reached.", hint);
      }
      if (asked) this.onWait?.(asked);
      const isServerFault = /(HTTP|status code:) 5\d\d\b/.test(answer.stderr);
      const wait = asked ?? (isServerFault && mayRepeat(answer.stderr) && retryWaits.shift());
      if (!wait) return answer;
      await setTimeout(wait);
    }
  }
}

async function runGh(cwd: string, args: string[], input = ""): Promise<Answer> {
  const result = await execa("gh", args, { cwd, env: PLAIN, input, timeout: TIMEOUT_MS, reject: false });
  const install = "Install it from https://cli.github.com, then run `gh auth login`.";
  if (result.code === "ENOENT") throw new UserError("no-gh", "The GitHub CLI, gh, is not on PATH.", install);
  if (result.exitCode === NEEDS_LOGIN)
    throw new UserError("no-gh", "gh is not signed in.", "Run `gh auth login`.");
  const { stdout, failed, shortMessage = "" } = result;
  const [, status, head = "", body = ""] = /^HTTP\S+ (\d+)(.*?)(?:\r?\n\r?\n(.*))?$/s.exec(stdout) ?? [];
  const fields = [...head.matchAll(/^([\w-]+): (.*)/gm)];
  const headers = new Map(fields.map(([, name = "", value = ""]) => [name.toLowerCase(), value]));
  const stderr = result.stderr || shortMessage;
  return { ok: !failed, stdout, stderr, status: Number(status), headers, body };
}

/** How long GitHub wants us to wait, if the failure is a rate limit. */
function rateLimitWait({ status, headers, body }: Answer, tries: number): number | undefined {
  // GraphQL reports its limit in an answer of 200.
  if (status !== 403 && status !== 429 && !body.includes('"RATE_LIMIT')) return undefined;
  if (headers.has("retry-after")) return (Number(headers.get("retry-after")) || 1) * 1000;
  const untilReset = Math.max(0, Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now());
  if (headers.get("x-ratelimit-remaining") === "0") return untilReset + 1000;
  return status === 429 || /rate limit/i.test(body) ? 60_000 * 2 ** (tries - 1) : undefined;
}

/** For requests to which some failures are an answer: "is there such an issue?" */
export function unless(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof GitHubError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

export function parseAnswer<Value>(schema: z.ZodType<Value>, json: string): Value {
  const { success, data, error: cause } = schema.safeParse(parseJson(json));
  if (success) return data;
  const message = `GitHub's answer is not what its API describes: ${json.slice(0, 200)}`;
  const hint = "Check the host and any proxy with `gh auth status`, then try again.";
  throw new UserError("gh-failed", message, hint, { cause });
}

export type WriteMethod = "POST" | "PATCH" | "DELETE";
