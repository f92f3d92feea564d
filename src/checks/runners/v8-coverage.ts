import { readFileSync } from "node:fs";
import type { Profiler, Session } from "node:inspector";
import { SourceMap, type SourceMapping } from "node:module";
import { join } from "node:path";
import { isMainThread, MessagePort } from "node:worker_threads";
import { type Channel, lineCoverage, openLog, projectPath } from "./channel.ts";
import type { LineCoverage } from "./results.ts";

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

  const sourceOf = (scriptId: string): string => {
    // It stays on for the whole snapshot, since it reads every script as it starts, and Jest has thousands.
    ask("Debugger.enable");
    return ask<{ scriptSource: string }>("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "";
  };
  const snapshot = (isLast: boolean): void => {
    const method = isLast && !isShared ? "Profiler.takePreciseCoverage" : "Profiler.getBestEffortCoverage";
    const { result = [] } = ask<{ result: Profiler.ScriptCoverage[] }>(method) ?? {};
    for (const { url, scriptId, functions } of result) {
      const file = /^(file:|\/|\w:\\)/.test(url) ? projectPath(channel, url.replace(/\?.*/, "")) : undefined;
      if (!file || file.includes("node_modules/")) continue;
      const text = channel.watch.includes(file) && readFileSync(join(channel.root, file), "utf8");
      // The debugger is slow to start, and needed only for a script that a compiler has made.
      const isCompiled = text && functions[0]?.ranges[0]?.endOffset !== text.length;
      write({ file, ...(text && coveredLines(isCompiled ? sourceOf(scriptId) : text, text, functions)) });
    }
    ask("Debugger.disable");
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
  for (const [name, owner] of Object.entries({ send: process, postMessage: MessagePort.prototype })) {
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

const [TOP_LEVEL, HIT, MISSED] = [0, 1, 2];
type Counts = Profiler.FunctionCoverage[];

/** V8 counts offsets in the script that ran, which a compiler may have made from the file. */
export function coveredLines(script: string, original: string, functions: Counts): LineCoverage | undefined {
  // Node.js strips types by writing spaces over them.
  const isOriginal = script === original || script.slice(original.length).trim().startsWith("//# sourceURL=");
  const map = script === original ? undefined : inlineSourceMap(script);
  if (!map && !isOriginal) return undefined;

  const states = new Uint8Array(script.length);
  const firstLineEnd = script.indexOf("\n");
  const codeEnd = map ? script.lastIndexOf("//# sourceMappingURL=") : script.length;
  const ranges = functions
    .flatMap(({ ranges }) => ranges)
    .sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  for (const { startOffset, endOffset, count } of ranges) {
    // Jest and Vitest wrap a module in a function.
    const isModule = (map ? startOffset <= firstLineEnd : startOffset === 0) && endOffset >= codeEnd;
    states.fill(isModule ? TOP_LEVEL : count > 0 ? HIT : MISSED, startOffset, endOffset);
  }

  const [hit, missed] = [new Set<number>(), new Set<number>()];
  let offset = 0;
  for (const [index, text] of script.slice(0, codeEnd).split("\n").entries()) {
    for (const { index: column } of text.matchAll(/[\w$]+/g)) {
      const state = states[offset + column];
      if (state === TOP_LEVEL) continue;
      const entry = map?.findEntry(index, column) as Partial<SourceMapping> | undefined;
      if (entry && (entry.generatedLine !== index || entry.originalLine === undefined)) continue;
      (state === HIT ? hit : missed).add((entry?.originalLine ?? index) + 1);
    }
    offset += text.length + 1;
  }
  return lineCoverage(hit, missed);
}

function inlineSourceMap(script: string): SourceMap | undefined {
  const [, data] = [...script.matchAll(/\/\/# sourceMappingURL=data:[^,]*;base64,([\w+/=]+)/g)].at(-1) ?? [];
  return data ? new SourceMap(JSON.parse(Buffer.from(data, "base64").toString())) : undefined;
}
