import { type Channel, noteCall, silenceNestedRunners, withOptions } from "./channel.ts";

/** AVA prints TAP if it is asked to. That names no file, so its tests are chosen by their titles. */
export function hookAva(channel: Channel): void {
  silenceNestedRunners();
  noteCall(channel);
  const titles = channel.only?.titles.map((title) => title.split(" > ").at(-1) ?? "") ?? [];
  const isFew =
    titles.length <= 100 && !titles.some((title) => /^(Uncaught|Unhandled|\(unnamed)/.test(title));
  const selection = isFew ? titles.map((title) => `--match=*${title}`) : [];
  const kept = process.argv.filter((arg) => !/^(--(verbose|tap|fail-fast)|-[vt])$/.test(arg));
  process.argv = withOptions(kept, ["--tap", "--no-fail-fast", ...selection]);
}
