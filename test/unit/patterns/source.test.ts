import { expect, test } from "vitest";
import { patternFolders, readPattern } from "../../../src/teams/patterns/load.ts";

const STARTER = ["starter", { path: "templates/new", shownAs: "templates/new", own: false }];

test.each([...patternFolders(), STARTER])(
  "%s passes the checks of a user's pattern, and reads the same",
  (name, folder) => {
    expect(readPattern(name, { ...folder, own: true }).spec).toEqual(readPattern(name, folder).spec);
  },
);
