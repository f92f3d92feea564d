import { Readable } from "node:stream";
import { main } from "../../src/cli/main.ts";

let isBusy = false;

/** The process has one environment and one stdout, so a second command at the same time needs its own. */
export const canRunInProcess = () => !isBusy;

/** Runs the CLI in this process, and gives what execa would. `kill` delivers a signal that the CLI handles. */
export function runInProcess(args, { cwd, env, input = "", reject }, host) {
  const outer = { cwd: process.cwd(), env: { ...process.env } };
  const output = { stdout: "", stderr: "", all: "" };
  const stdin = Object.getOwnPropertyDescriptor(process, "stdin");
  const capture = (name) => (text) => {
    output[name] += text;
    output.all += text;
    return true;
  };

  process.chdir(cwd);
  isBusy = true;
  replaceEnv(env);
  Object.defineProperty(process, "stdin", { value: Readable.from([Buffer.from(input)]), configurable: true });
  for (const name of ["stdout", "stderr"]) process[name].write = capture(name);

  const running = main(args, host)
    .then(() => {
      const exitCode = Number(process.exitCode ?? 0);
      if (reject && exitCode !== 0) throw new Error(output.all);
      const texts = Object.entries(output).map(([name, text]) => [name, text.replace(/\n$/, "")]);
      return { ...Object.fromEntries(texts), exitCode, failed: exitCode !== 0 };
    })
    .finally(() => {
      for (const name of ["stdout", "stderr"]) delete process[name].write;
      Object.defineProperty(process, "stdin", stdin);
      replaceEnv(outer.env);
      process.chdir(outer.cwd);
      process.exitCode = undefined;
      isBusy = false;
    });
  return Object.assign(running, { pid: process.pid, kill: (signal) => process.emit(signal, signal) });
}

function replaceEnv(env) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}
