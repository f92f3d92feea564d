import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import which from "which";

/** The cases are model-written. Each has a `command`, what to `expect`, and maybe a `setup` and a `check`. */
export const guardCases = ["guard-cases", "guard-cases-more"].flatMap((name) =>
  readFileSync(`test/fixtures/${name}.jsonl`, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line)),
);

/** A work tree one commit ahead of `origin/feat`, and two bare remotes served by HTTP and a local ssh. `disk` is origin by its path. */
export async function guardFixture(box) {
  const [live, pristine] = ["live", "pristine"].map((name) => join(box.folder, name));
  const [work, bare] = [join(live, "work"), join(live, "bare")];
  const words = {
    ROOT: live,
    BARE: bare,
    HTTP: await serveOverHttp(box, bare),
    SSH: `ssh://stand-in${bare}`,
    GIT: which.sync("git"),
    TOOLS: resolve("."),
  };
  const expand = (text) => text.replace(/\{\{(\w+)\}\}/g, (_, word) => words[word]);
  const shell = (command, more) => box.spawn("bash", ["-c", expand(command)], { cwd: work, ...more });

  box.write(join(box.folder, "ssh"), '#!/bin/sh\nfor last do :; done\nexec sh -c "$last"\n', 0o755);
  box.git("config", "--global", "core.sshCommand", join(box.folder, "ssh"));
  box.git("config", "--global", "ssh.variant", "simple");
  box.git("config", "--global", "http.receivepack", "true");
  // `git help push` needs a viewer, and a small image has no man pages.
  box.git("config", "--global", "man.viewer", "none");
  box.git("config", "--global", "man.none.cmd", "true");
  box.write(join(work, "a.txt"), "a\n");
  box.write(join(work, "lib/l"), "l\n");
  box.write(join(work, "README.md"), "Then git push.\n");
  await shell(
    `set -e; git init -q; git add -A; git commit -qm first; git branch old; git checkout -qb feat
     for name in origin other; do git init -q --bare {{BARE}}/$name.git; git remote add $name {{HTTP}}/$name.git; done
     git remote add disk {{BARE}}/origin.git
     git push -qu origin main old feat; git push -q other main
     echo b >> a.txt; git commit -qam ahead`,
    { reject: true },
  );
  cpSync(live, pristine, { recursive: true });

  return {
    work,
    expand,
    shell,
    refs: () =>
      ["origin", "other"]
        .map((name) => box.git("--git-dir", join(bare, `${name}.git`), "for-each-ref"))
        .join(),
    async reset(setup) {
      rmSync(live, { recursive: true });
      cpSync(pristine, live, { recursive: true });
      if (setup) await shell(setup, { reject: true });
    },
  };
}

async function serveOverHttp(box, bare) {
  const server = createServer(async (request, response) => {
    const [path, query = ""] = request.url.split("?");
    const backend = spawn("git", ["http-backend"], {
      env: {
        ...box.env,
        GIT_PROJECT_ROOT: bare,
        GIT_HTTP_EXPORT_ALL: "1",
        PATH_INFO: path,
        QUERY_STRING: query,
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers["content-type"] ?? "",
      },
    });
    request.pipe(backend.stdin.on("error", () => {}));
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const headers = Object.fromEntries(
      output
        .toString("utf8", 0, end)
        .split("\r\n")
        .map((line) => line.split(": ")),
    );
    response.writeHead(Number.parseInt(headers.Status ?? "200", 10), headers).end(output.subarray(end + 4));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  box.onDispose(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
