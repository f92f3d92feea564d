import { setTimeout } from "node:timers/promises";

/** For racing against. It does not keep the process alive. */
export function delay(ms: number): Promise<undefined> {
  return setTimeout(ms, undefined, { ref: false });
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

/** Like Promise.all, but lets the others finish first: their turns are paid for, and a resume can use them. */
export async function allFinished<Value>(promises: Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
