import { setTimeout } from "node:timers/promises";

/** For racing against. It does not keep the process alive. */
export function delay(ms: number): Promise<undefined> {
  return setTimeout(ms, undefined, { ref: false });
}

// Node's timers overflow after 24 days, and then fire at once.
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Rejects with the signal's reason if that aborts first. */
export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return setTimeout(Math.min(ms, MAX_TIMER_MS), undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** Stops waiting for `work` when the signal aborts, with the signal's reason. */
export function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Runs `work` with a signal that aborts with `outer`, or after `ms`. */
export async function withDeadline<Value>(
  ms: number,
  reason: () => Error,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  // Not AbortSignal.timeout: Node 20 may collect it before it fires.
  const deadline = new AbortController();
  const expire = (): void => deadline.abort(reason());
  const timer = globalThis.setTimeout(expire, Math.max(0, ms));
  if (ms <= 0) expire();
  try {
    return await work(AbortSignal.any([outer, deadline.signal]));
  } finally {
    clearTimeout(timer);
  }
}

/** Like Promise.all, but lets the others finish first: their turns are paid for, and a resume can use them. */
export async function allFinished<Value>(promises: Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/** Blocks the thread. */
export function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

export type Defer = (cleanup: () => unknown) => void;

/** Runs `work`, then everything that it deferred, last first, however it ends. */
export function withCleanup<Value>(work: (defer: Defer) => Promise<Value>): Promise<Value> {
  const cleanups: (() => unknown)[] = [];
  const thenUnwind = async <Result>(step: () => Promise<Result> | Result): Promise<Result> => {
    try {
      return await step();
    } finally {
      if (cleanups.length > 0) await thenUnwind(() => cleanups.pop()?.());
    }
  };
  return thenUnwind(() => work((cleanup) => cleanups.push(cleanup)));
}

/** Gives the function that stops listening. */
export function onSignals(names: readonly NodeJS.Signals[], listener: NodeJS.SignalsListener): () => void {
  for (const name of names) process.on(name, listener);
  return () => names.map((name) => process.off(name, listener));
}
