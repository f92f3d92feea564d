import { StringDecoder } from "node:string_decoder";
import { failingPart } from "../platform/excerpt.ts";

const MOST_OF_A_LOG = 200_000;

/** The output of a check, of any size. What has to be dropped is never the failure. */
export class CheckLog {
  readonly #decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  #text = "";

  readonly take = (chunk: Buffer, stream: "stdout" | "stderr"): void => {
    this.#text += this.#decoders[stream].write(chunk);
    if (this.#text.length > 20 * MOST_OF_A_LOG) this.#text = this.text();
  };

  text(): string {
    return failingPart(this.#text, MOST_OF_A_LOG);
  }
}
