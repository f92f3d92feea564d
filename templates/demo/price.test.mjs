import assert from "node:assert/strict";
import test from "node:test";
import { price } from "./price.mjs";

test("no discount leaves the price", () => assert.equal(price(2000), 2000));
test("10% off 2000 is 1800", () => assert.equal(price(2000, 10), 1800));
