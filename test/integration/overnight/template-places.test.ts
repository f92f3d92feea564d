import { expect, test } from "vitest";
import { readPullTemplate } from "../../../src/git/pulls.ts";
import { sandbox } from "../../support/sandbox.ts";

const TEXT = "## 설명\n\n- [ ] Tests pass";

test("a template is the same wherever GitHub allows it, and however it was saved", () => {
  const box = sandbox();
  const found = (files) => {
    box.git("rm", "-rq", "--ignore-unmatch", ".");
    for (const [path, text] of Object.entries(files)) box.write(path, text);
    box.commit();
    return readPullTemplate(box.root, "HEAD");
  };
  for (const files of [
    { ".github/pull_request_template.md": `${TEXT}\n`, "docs/pull_request_template.md": "Other" },
    { "PULL_REQUEST_TEMPLATE.md": `\uFEFF${TEXT.replaceAll("\n", "\r\n")}\r\n` },
    { "docs/Pull_Request_Template.txt": Buffer.from(`\uFEFF${TEXT}\r\n`, "utf16le") },
    { ".github/PULL_REQUEST_TEMPLATE": `---\nname: Usual\n---\n${TEXT}` },
    { ".github/PULL_REQUEST_TEMPLATE/feature.md": TEXT },
    { "pull_request_template/default.md": TEXT, "pull_request_template/bug.md": "Other" },
  ])
    expect(found(files), Object.keys(files)[0]).toBe(TEXT);
  expect(found({ "src/pull_request_template.md": TEXT, "pull_request_template.md": "\n" })).toBeUndefined();
});
