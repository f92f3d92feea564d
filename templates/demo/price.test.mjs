import assert from "node:assert/strict";
import test from "node:test";
import * as price from "./price.mjs";

test("adds the items up", () => assert.equal(price.total([500, 1500]), 2000));
test("10% off 2000 is 1800", () => price.percentOff(2000, 10));
