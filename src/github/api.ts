import { setTimeout } from "node:timers/promises";
import * as z from "zod";
import { UserError } from "../platform/errors.ts";
import { parseAnswer, READ, runGh } from "./gh.ts";

interface Response {
  status: number;
  headers: Map<string, string>;
  body: string;
}

const RAW = "--allow-escape-sequences";
const MOST_TRIES = 3;
const LONGEST_WAIT_MS = 120_000;
// GitHub allows 80 writes a minute, and asks for a second between them when there are many.
const FREE_WRITES = 20;
const WRITE_GAP_MS = 1000;

export class GitHubError extends UserError {
  readonly status: number;

  constructor(status: number, request: string, said: string) {
    super({
      code: status === 401 ? "no-gh" : "github",
      message: `GitHub ${status >= 500 ? "failed on" : "refused"} ${request}: ${said}`,
      hint: `${status >= 500 ? "Wait a little" : "Check your access with `gh auth status`"}, then try again. Nothing is done twice.`,
    });
    this.status = status;
  }
}

/** GitHub's REST API through gh, which owns the login. It keeps to the rate limits. */
export class GitHub {
  readonly #root: string;
  readonly #onWait: (ms: number) => void;
  #writes = 0;
  #line: Promise<unknown> = Promise.resolve();

  constructor(root: string, onWait: (ms: number) => void) {
    this.#root = root;
    this.#onWait = onWait;
  }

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
    // Newer releases of gh print a coloured log only when told to, and older ones do not know the flag.
    const { stdout } = await runGh(this.#root, ["api", "--help"]);
    return (await this.#request("GET", path, undefined, stdout.includes(RAW) ? [RAW] : [])).body;
  }

  /** Every entry of a list, which some answers hold under a `key`. A page is fetched only when it is reached. */
  async *list<Value>(path: string, entry: z.ZodType<Value>, key?: string): AsyncGenerator<Value> {
    const entries = z.array(entry);
    const page = key
      ? z
          .looseObject({})
          .transform((answer): unknown => answer[key])
          .pipe(entries)
      : entries;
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
  async write(method: "POST" | "PATCH" | "DELETE", path: string, body?: object): Promise<string> {
    if (++this.#writes > FREE_WRITES) await setTimeout(WRITE_GAP_MS);
    return (await this.#request(method, path, body)).body;
  }

  /** One at a time, as GitHub asks, so that a wait for the limit holds every request back. */
  #request(method: string, path: string, body?: object, flags: string[] = []): Promise<Response> {
    const response = this.#line.then(() => this.#persist(method, path, body, flags));
    this.#line = response.catch(() => {});
    return response;
  }

  async #persist(method: string, path: string, body: object | undefined, flags: string[]): Promise<Response> {
    const args = ["api", path, "--include", `--method=${method}`, ...flags, ...(body ? ["--input=-"] : [])];
    // We send GraphQL only queries.
    const options = { input: JSON.stringify(body), ...((method === "GET" || path === "graphql") && READ) };
    for (let tries = 1; ; tries++) {
      const { ok, stdout, stderr } = await runGh(this.#root, args, options);
      const response = parseResponse(stdout);
      if (!response) {
        const hint =
          "Check the network, `gh auth status`, and that a remote of this repository is on GitHub.";
        throw new UserError({ code: "no-gh", message: `gh could not ask GitHub: ${stderr}`, hint });
      }
      if (ok) return response;
      const wait = waitAskedBy(response, tries);
      if (wait === undefined) throw new GitHubError(response.status, `${method} ${path}`, stderr);
      if (wait > LONGEST_WAIT_MS || tries === MOST_TRIES) {
        const hint = `Try again in ${Math.ceil(wait / 60_000)} min. What is done so far is kept.`;
        throw new UserError({ code: "rate-limited", message: "GitHub's rate limit is reached.", hint });
      }
      this.#onWait(wait);
      await setTimeout(wait);
    }
  }
}

/** For requests to which some failures are an answer: "is there such an issue?" */
export function unless(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof GitHubError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

function parseResponse(text: string): Response | undefined {
  const [, status, head = "", body = ""] = /^HTTP\S+ (\d+)(.*?)(?:\r?\n\r?\n(.*))?$/s.exec(text) ?? [];
  const fields = [...head.matchAll(/^([\w-]+): (.*)/gm)];
  const headers = new Map(fields.map(([, name = "", value = ""]) => [name.toLowerCase(), value]));
  return status ? { status: Number(status), headers, body } : undefined;
}

/** How long GitHub wants us to wait, if the failure is a rate limit. */
function waitAskedBy({ status, headers, body }: Response, tries: number): number | undefined {
  // GraphQL reports its limit in an answer of 200.
  if (status !== 403 && status !== 429 && !body.includes('"RATE_LIMIT')) return undefined;
  if (headers.has("retry-after")) return (Number(headers.get("retry-after")) || 1) * 1000;
  if (headers.get("x-ratelimit-remaining") === "0") {
    return Math.max(0, Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now()) + 1000;
  }
  return status === 429 || /rate limit/i.test(body) ? 60_000 * 2 ** (tries - 1) : undefined;
}
