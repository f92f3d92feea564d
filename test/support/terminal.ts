import { join } from "node:path";
import { execaSync } from "execa";
import { expect } from "vitest";
import { commandLine } from "../../src/platform/shell.ts";

let opened = 0;

export const terminal = (box, args, size) =>
  shellTerminal(box, commandLine(["agent-patterns", ...args]), size);

/** Runs a command line in a real terminal: a tmux server of the box's own. The screen ends with `[exit N]`. */
export function shellTerminal(box, line, { width = 120, height = 50 } = {}) {
  const socket = join(box.folder, `tmux-${opened++}`);
  const tmux = (...words) =>
    execaSync("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...words], {
      cwd: box.root,
      env: box.env,
      extendEnv: false,
    }).stdout;
  const script = `trap : INT; ${line}; echo "[exit $?]"; read _`;
  tmux("new-session", "-d", "-x", String(width), "-y", String(height), "sh", "-c", script);
  let isOpen = true;
  const close = () => {
    if (isOpen) tmux("kill-server");
    isOpen = false;
  };
  box.onDispose(close);

  const screen = (...flags) => tmux("capture-pane", "-p", "-J", "-S", "-", ...flags);
  return {
    screen,
    close,
    waitFor: (text) => expect.poll(screen).toMatch(text),
    hasRung: () => tmux("display-message", "-p", "#{window_bell_flag}") === "1",
    press: (...keys) => tmux("send-keys", ...keys),
    async type(text) {
      const before = screen();
      tmux("send-keys", "-l", text);
      // A full-screen program takes an Enter that it reads with the text for part of a paste.
      // On a busy machine only the echo of its end shows that it has read the text.
      if (text) await expect.poll(screen).toSatisfy((now) => now !== before && now.includes(text.slice(-5)));
      await new Promise((resolve) => setTimeout(resolve, 300));
      tmux("send-keys", "Enter");
    },
    /** Ends Copilot's UI. An /exit that arrives while a turn is still closing is queued, and may never run. */
    async leave() {
      do {
        await this.type("/exit");
        await this.waitFor(/\[exit \d+\]|Queued \(/);
        for (let tries = 0; tries < 50 && !screen().includes("[exit "); tries++)
          await new Promise((resolve) => setTimeout(resolve, 100));
      } while (!screen().includes("[exit "));
    },
  };
}
