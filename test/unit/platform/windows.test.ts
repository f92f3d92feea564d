import { expect, test } from "vitest";
import { isSamePath, pathWithin } from "../../../src/platform/paths.ts";
import { detachedOptions } from "../../../src/platform/processes.ts";
import { mergeEnv } from "../../../src/platform/system.ts";
import { imitating } from "../../support/systems.ts";

const onWindows = (work) => imitating("win32", work);

test("variables match in any case on Windows, and only there", async () => {
  const merge = () => mergeEnv({ Path: "a", ci: "", "BASH_FUNC_gh%%": "f" }, { PATH: "b" }, { CI: "1" });
  expect(await onWindows(merge)).toEqual({ PATH: "b", CI: "1", "BASH_FUNC_gh%%": "f" });
  expect(await imitating("linux", merge)).toMatchObject({ Path: "a", PATH: "b" });
});

test.each([
  ["C:/Users/Zoë/app", "c:\\users\\zoë\\app\\", ""],
  ["C:/Users/me/app", "C:\\Users\\me\\app\\src\\A.ts", "src/A.ts"],
  ["C:/Users/me/app", "C:\\Users\\me\\app\\..dots", "..dots"],
  ["//server/share/app", "\\\\server\\share\\app\\a", "a"],
  ["C:/Users/me/app", "C:\\Users\\me\\app-2", undefined],
  ["C:/Users/me/app", "C:\\Users\\me", undefined],
  ["C:/app", "D:\\app\\a", undefined],
])("on Windows, the way from %s to %s is %j", async (folder, path, way) => {
  expect(await onWindows(() => [pathWithin(folder, path), isSamePath(folder, path)])).toEqual([
    way,
    way === "",
  ]);
});

test("elsewhere a backslash is part of a name", async () => {
  expect(await imitating("linux", () => pathWithin("/app", "/app/a\\b"))).toBe("a\\b");
});

test("on Windows a child is hidden, and not detached, which would give it a console", async () => {
  expect(await onWindows(detachedOptions)).toEqual({ detached: false, windowsHide: true });
});
