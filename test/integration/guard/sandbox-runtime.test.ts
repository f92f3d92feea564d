// macOS's path, run on Linux through the same library.
import { expect, test } from "vitest";
import { throughLibrary } from "../../../src/platform/confine.ts";
import { sandbox } from "../../support/sandbox.ts";
import { canConfine, optionalTool } from "../../support/tools.ts";

test.runIf(canConfine() && optionalTool("rg"))(
  "the library confines a command, and leaves no file in its folder",
  async () => {
    const box = sandbox({ isConfined: true });
    box.write("../home/.ssh/id", "made-up key");
    box.write("../scratch/keep", "");
    const policy = {
      hide: [box.path("../home/.ssh")],
      read: [box.path(".git/config")],
      write: [box.root, box.env.TMPDIR],
    };
    const [file, ...words] = throughLibrary(policy, box.path("../scratch"), box.env);
    const script =
      'echo "$1" > inside; cat ~/.ssh/id; touch ~/outside; echo >> .git/config || echo "pinned $TMPDIR"; exit 7';
    const { exitCode, all } = await box.spawn(file, [...words, "sh", "-c", script, "sh", "it's $(one) word"]);
    expect([exitCode, box.read("inside"), box.exists("../home/outside")]).toEqual([
      7,
      "it's $(one) word\n",
      false,
    ]);
    expect(all).toContain(`pinned ${box.env.TMPDIR}`);
    expect(all).not.toContain("made-up key");
    expect(box.git("status", "--porcelain")).toBe("?? inside");
  },
);
