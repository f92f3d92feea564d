// Imitations of other systems. They show that our code follows the other system's rules, not that it runs there.
import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import which from "which";

/** Runs `work` while `process.platform` names another system. */
export async function imitating(platform, work) {
  const real = Object.getOwnPropertyDescriptor(process, "platform");
  Object.defineProperty(process, "platform", { ...real, value: platform });
  try {
    return await work();
  } finally {
    Object.defineProperty(process, "platform", real);
  }
}

/** The box's environment as Windows has it: `Path`, and a git laid out like Git for Windows, with bash off PATH. */
export function windowsEnv(box) {
  const install = join(box.folder, "Program Files", "Git");
  const execPath = join(install, "mingw64/libexec/git-core");
  if (!box.exists(install)) {
    const git = `#!/bin/sh\n[ "$*" != --exec-path ] || exec echo '${execPath}'\nexec '${which.sync("git")}' "$@"\n`;
    box.write(join(install, "cmd/git"), git, 0o755);
    box.write(join(install, "bin/bash.exe"), '#!/bin/sh\nSHELL_NAME="Git Bash" exec bash "$@"\n', 0o755);
    mkdirSync(join(execPath, ".."), { recursive: true });
    symlinkSync(box.git("--exec-path"), execPath);
  }
  const { PATH, ...rest } = box.env;
  return { ...rest, Path: [join(install, "cmd"), PATH].join(delimiter) };
}
