import { readFileSync } from "node:fs";
import type { Profiler, Session } from "node:inspector";
import { join } from "node:path";
import { isMainThread, MessagePort } from "node:worker_threads";
import { type Channel, openLog, projectPath } from "../channel.ts";
import { coveredLines } from "./v8-lines.ts";

/** Logs which of the project's files this process loads, and which lines of the watched ones it runs. */
export function recordV8Coverage(channel: Channel): void {
  if (!process.features.inspector || !channel.watch.some((path) => /\.[cm]?[jt]sx?$/.test(path))) return;
  const { Session } = process.getBuiltinModule?.("node:inspector") ?? {};
  if (!Session) return;
  const session = new Session();
  session.connect();
  const { post } = Session.prototype;
  // In the same thread, the answer comes before `post` returns.
  const ask = <Answer>(method: string, params: object = {}): Answer | undefined => {
    let answer: Answer | undefined;
    Reflect.apply(post, session, [method, params, (_: unknown, value: Answer) => (answer = value)]);
    return answer;
  };
  const write = openLog(channel, "coverage");
  // Taking precise coverage resets it, which would spoil the project's own figures.
  let isShared = Boolean(process.env.NODE_V8_COVERAGE);
  ask("Profiler.enable");
  if (!isShared) ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  // A thread is often ended without notice, and mostly holds no project code.
  if (isMainThread) write({ begin: "js" });

  const snapshot = (isLast: boolean): void => {
    const method = isLast && !isShared ? "Profiler.takePreciseCoverage" : "Profiler.getBestEffortCoverage";
    for (const { url, scriptId, functions } of ask<{ result: Profiler.ScriptCoverage[] }>(method)?.result ??
      []) {
      const file = /^(file:|\/|\w:\\)/.test(url) ? projectPath(channel, url.replace(/\?.*/, "")) : undefined;
      if (!file || file.includes("node_modules/")) continue;
      if (!channel.watch.includes(file)) {
        write({ file });
        continue;
      }
      ask("Debugger.enable");
      const script =
        ask<{ scriptSource: string }>("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "";
      ask("Debugger.disable");
      write({ file, ...coveredLines(script, readFileSync(join(channel.root, file), "utf8"), functions) });
    }
    write({ end: true });
  };
  const trySnapshot = (isLast: boolean): void => {
    try {
      snapshot(isLast);
    } catch {
      write({ begin: "js" }); // A test has broken something that we need. It must not fail for that.
    }
  };

  Session.prototype.post = function (this: Session, ...args: unknown[]) {
    if (/^Profiler\.(take|stop)PreciseCoverage$/.test(String(args[0]))) trySnapshot(false);
    if (/^Profiler\.\w+Coverage$/.test(String(args[0]))) isShared = true;
    return Reflect.apply(post, this, args);
  };
  process.on("exit", () => trySnapshot(true));
  if (process.env.VITEST) afterVitestFile(() => trySnapshot(false));
}

/** Vitest kills a worker once it has said that its file is done. */
function afterVitestFile(listener: () => void): void {
  const senders: [object, string][] = [
    [process, "send"],
    [MessagePort.prototype, "postMessage"],
  ];
  for (const [owner, name] of senders) {
    const send = Reflect.get(owner, name);
    if (!send) continue;
    Reflect.set(owner, name, function (this: unknown, ...args: { type?: string; taskId?: number }[]) {
      const [message] = args;
      if (message?.type === "testfileFinished" || (message?.taskId !== undefined && "result" in message))
        listener();
      return Reflect.apply(send, this, args);
    });
  }
}
