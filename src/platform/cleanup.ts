export type Defer = (cleanup: () => unknown) => void;

/** Runs `work`, then everything that it deferred, last first, however it ends. */
export async function withCleanup<Value>(work: (defer: Defer) => Promise<Value>): Promise<Value> {
  const cleanups: (() => unknown)[] = [];
  const unwind = async (): Promise<void> => {
    const cleanup = cleanups.pop();
    if (!cleanup) return;
    try {
      await cleanup();
    } finally {
      await unwind();
    }
  };
  try {
    return await work((cleanup) => cleanups.push(cleanup));
  } finally {
    await unwind();
  }
}
