// A confined role reaches the run through a socket: to record an event, and to have gh run with the person's login.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { dirname, isAbsolute, join } from "node:path";
import { json, text } from "node:stream/consumers";
import { execa } from "execa";
import * as z from "zod";
import type { Defer } from "../platform/async.ts";
import { type Confinement, confined } from "../platform/confine.ts";
import { errorMessage, orUndefined, UserError } from "../platform/errors.ts";
import { makePrivateFolder } from "../platform/files.ts";
import { isInside, realPath } from "../platform/paths.ts";
import { detachedOptions } from "../platform/processes.ts";
import { GROUPS } from "./gh-commands.ts";
import { RELAY_FOLDER } from "./sandbox.ts";
import { RELAY_VARIABLE } from "./variables.ts";

const ghCall = z.object({ gh: z.array(z.string()), cwd: z.string(), input: z.string() });
const request = z.union([ghCall, z.object({ event: z.unknown() })]);
const output = z.string().default("");
const reply = z.object({ exitCode: z.number().default(0), stdout: output, stderr: output });

type GhCall = z.infer<typeof ghCall>;
type Reply = z.input<typeof reply>;
/** Where gh runs, and the folders whose files it may be given. Somebody else's code gets none. */
type GhRoom = { confine(): Confinement; folders: string[] };
/** Throws for an event that is not a role's to record. */
type Recorder = (event: unknown) => void;

/** Gives the socket's path. */
export function serveRelay(folder: string, record: Recorder, gh: GhRoom | undefined, defer: Defer): string {
  const answer = async (asked: z.infer<typeof request>): Promise<Reply> => {
    if ("gh" in asked) return runGh(join(folder, "bin/gh"), asked, gh);
    record(asked.event);
    return {};
  };
  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    socket.on("error", () => {}); // The role's command may have been stopped.
    const asked = json(socket.iterator({ destroyOnReturn: false })).then(request.parse);
    const refusal = (error: unknown): Reply => ({ exitCode: 1, stderr: `${errorMessage(error)}\n` });
    socket.end(JSON.stringify(await asked.then(answer).catch(refusal)));
  });
  const path = join(makePrivateFolder(join(folder, RELAY_FOLDER)), "s");
  server.listen(path).unref();
  defer(() => void server.close());
  return path;
}

/** Records an event of the run from inside its sandbox. */
export async function relayEvent(event: object): Promise<void> {
  const { exitCode, stderr } = await ask({ event });
  if (exitCode !== 0) throw new UserError("no-run", stderr.trim(), "Do not retry.");
}

/** Stands in for the real gh inside the sandbox. */
export async function relayGh(args: string[]): Promise<void> {
  const input = args.some((arg) => /(^|[=@])-$/.test(arg)) ? await text(process.stdin) : "";
  const { exitCode, stdout, stderr } = await ask({ gh: args, cwd: process.cwd(), input });
  process.stdout.write(stdout, "base64");
  process.stderr.write(stderr);
  process.exitCode = exitCode;
}

async function ask(asked: z.infer<typeof request>): Promise<z.infer<typeof reply>> {
  const socket = connect(process.env[RELAY_VARIABLE] ?? "");
  await once(socket, "connect");
  return reply.parse(await json(socket.end(JSON.stringify(asked))));
}

// These print the login, or start other programs with it.
const OUTSIDE_ONLY = /^(auth|config|alias|extension|browse)\b|^\w+ (clone|checkout|co|develop)\b/;
const REPO_FLAG = /(^| )(-R ?|--repo[ =])\S+/g;
const READS_VARIABLES = /\$ENV|(?<![\w."-])env(?![\w"-])/;

/** The guard's gh applies its rules again, since a role can skip those inside. */
async function runGh(program: string, { gh: args, cwd, input }: GhCall, gh?: GhRoom): Promise<Reply> {
  if (!gh) throw new Error("gh has no login here, since the code is somebody else's.");
  const words = args.join(" ").replace(REPO_FLAG, "").trim();
  const isKnown = [...GROUPS, "--version", "--help", ""].includes(words.split(" ")[0] ?? "");
  const filters = args.filter(
    (arg, at) => /^(-\w*q|--jq)/.test(arg) || /^(-\w*q|--jq)$/.test(args[at - 1] ?? ""),
  );
  if (!isKnown || OUTSIDE_ONLY.test(words) || filters.some((arg) => READS_VARIABLES.test(arg)))
    throw new Error("That use of gh is not available in the sandbox.");
  const isOurs = (path: string): boolean => gh.folders.some((folder) => isInside(folder, path));
  // Whatever follows a short flag, an `=` or an `@` may be a file's name.
  const tails = (arg: string): string[] =>
    [...arg.matchAll(/^|(?<=^-\w+|[=@])/g)].map(({ index }) => arg.slice(index));
  const paths = args.flatMap(tails).map((file) => (isAbsolute(file) ? file : `${cwd}/${file}`));
  const named = paths.flatMap((path) => orUndefined(() => realPath(path)) ?? []);
  const outside = [realPath(cwd), ...named].find((path) => !isOurs(path) && dirname(path) !== "/");
  if (outside) throw new Error(`gh may not use ${outside}, which is outside the private copy.`);

  const confinement = gh.confine();
  const { env } = confinement;
  const inside = { ...env, [RELAY_VARIABLE]: undefined };
  const [file = "", ...rest] = confined(confinement, inside, [program, ...args]);
  const where = { cwd, env, extendEnv: false, ...detachedOptions() };
  const streams = { input, encoding: "buffer", stripFinalNewline: false } as const;
  const { exitCode = 1, stdout, stderr } = await execa(file, rest, { ...where, ...streams, reject: false });
  return { exitCode, stdout: Buffer.from(stdout).toString("base64"), stderr: Buffer.from(stderr).toString() };
}
