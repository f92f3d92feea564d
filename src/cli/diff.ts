import { spawnSync } from "node:child_process";
import { runGit } from "../git/git.ts";
import { scriptShell } from "../platform/bash.ts";
import { SIGNALLED } from "../platform/execute.ts";
import { plain } from "../platform/text.ts";
import { color } from "./output.ts";

/** A patch as git would colour it, and safe to put on a terminal. */
export function paintedDiff(patch: string): string {
  // A removed line may itself begin with "--", so only its place tells it from a header.
  let isHeader = true;
  const paint = (line: string): string => {
    if (line.startsWith("diff ")) isHeader = true;
    if (line.startsWith("@@")) {
      isHeader = false;
      return color.cyan(line);
    }
    if (isHeader) return color.bold(line);
    return line.startsWith("+") ? color.green(line) : line.startsWith("-") ? color.red(line) : line;
  };
  return plain(patch).replace(/.+/g, paint);
}

/** Prints the text, at a terminal through the pager that git uses in `root`. */
export function page(root: string, text: string, stream: NodeJS.WriteStream & { fd: number }): void {
  const input = `${text.replace(/\n$/, "")}\n`;
  const pager = stream.isTTY ? runGit(root, ["var", "GIT_PAGER"]).stdout.trim() : "";
  if (pager === "" || pager === "cat" || !runPager(pager, input, stream.fd)) stream.write(input);
}

function runPager(pager: string, input: string, output: number): boolean {
  // Ctrl-C is a key of the pager's.
  const ignore = (): void => {};
  process.on("SIGINT", ignore);
  const { status, pid } = spawnSync(scriptShell(process.env), ["-c", pager], {
    input,
    stdio: ["pipe", output, "inherit"],
    // As git sets them: keep colours, and do not wait on a text that fits the screen.
    env: { LESS: "FRX", LV: "-c", ...process.env },
  });
  process.off("SIGINT", ignore);
  // One that fails may have shown nothing. One that a signal ends was left by the person.
  return pid > 0 && (status === null || status === 0 || status > SIGNALLED);
}
