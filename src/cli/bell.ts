import { readPersonalConfig } from "../config/personal.ts";

const USUAL_SECONDS = 20;

/** Calls back a person who has waited long enough to have turned to something else. */
export class Bell {
  readonly #afterMs: number;
  #lastSeen = Date.now();

  constructor(env: NodeJS.ProcessEnv) {
    const { bell = true } = readPersonalConfig(env);
    this.#afterMs = bell === false ? Number.POSITIVE_INFINITY : 1000 * (bell === true ? USUAL_SECONDS : bell);
  }

  ring(): void {
    if (process.stderr.isTTY && Date.now() - this.#lastSeen >= this.#afterMs) process.stderr.write("\u0007");
  }

  /** An answer shows that the person is there. */
  ringFor<Value>(question: () => Promise<Value>): Promise<Value> {
    this.ring();
    return question().finally(() => {
      this.#lastSeen = Date.now();
    });
  }
}
