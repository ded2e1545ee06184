import assert from "node:assert/strict";
import { beforeEach, describe, it } from "node:test";
import { identitiesOf } from "../src/loader/identities";
import { newBrowser } from "./browser";

const token = (sub, iat) => `head.${btoa(JSON.stringify({ sub, iat }))}.signature`;

describe("the identities of a browser", () => {
  beforeEach(newBrowser);

  it("are all spent by a sign-out on any page, and stay so after the next one", () => {
    for (const iat of [1, 2]) identitiesOf("site").use(token("ada", iat));
    identitiesOf("site").spendAll();
    const { isSpent, use, spendAll } = identitiesOf("site");
    assert.equal(isSpent(token("ada", 3)), false);
    use(token("bob", 4));
    spendAll();
    assert.ok([token("ada", 1), token("ada", 2), token("bob", 4)].every(isSpent));
    assert.doesNotMatch([...localStorage.items.values()].join(), /ada|signature/);
  });

  it("tell when another user follows without a sign-out", () => {
    const { use, spendAll } = identitiesOf("site");
    assert.deepEqual([use(token("ada", 1)), use(token("ada", 2)), use(token("bob", 3))], [false, false, true]);
    spendAll();
    assert.equal(use(token("ada", 4)), false);
  });

  it("take bounded room, and none before the first", () => {
    const { use, spendAll } = identitiesOf("site");
    spendAll();
    assert.equal(localStorage.items.size, 0);
    for (let iat = 0; iat < 700; iat++) use(token("ada", iat));
    assert.ok(localStorage.getItem("stellwerk:site:identities").length < 5500);
  });

  it("are spent on this page even if the browser forbids storage", () => {
    globalThis.localStorage = undefined;
    const { isSpent, use, spendAll } = identitiesOf("other");
    use(token("ada", 1));
    spendAll();
    assert.ok(isSpent(token("ada", 1)));
  });
});
