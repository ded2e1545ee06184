import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { surroundingsOf } from "../src/visitor/surroundings";

const SHOP = "https://shop.example";
const told = (path, title = "", query = "size variant,step") =>
  surroundingsOf({ page: { url: SHOP + path, title, query } }).page;

describe("the surroundings of a message", () => {
  it("keep an address that holds no secret", () => {
    for (const path of [
      "/bikes/Trek-Domane-SL5-Gen4-2024-red?size=L&variant=4711081542",
      "/hilfe/r%C3%BCcksendung/fahrradversicherungen",
    ])
      assert.equal(told(path).url, SHOP + path);
  });

  it("leave out the fragment, parameters that the site has not named, and secrets in the path", () => {
    for (const [path, left] of Object.entries({
      "/cart?step=2&access_token=a&apiKey=b&code=123456&PHPSESSID=c#id_token=d": "/cart?step=2",
      "/?t=eyJhbGciOiJIUzI1NiJ9.e30.c2ln&to=ada%40example.com&next=%2F%3Fpin%3D1&s3cr3t": "/",
      "/track?t=ab12cd": "/track",
      "/reset/9f86d081884c7d659a2f/new": "/reset/-/new",
      "/invite/xKp-TqmWz_aBcdE-fgH": "/invite/-",
      "/orders/123e4567-e89b-12d3-a456-426614174000": "/orders/-",
      "/cart;jsessionid=1A53": "/cart",
    }))
      assert.equal(told(path).url, SHOP + left);
  });

  it("are never what the server would refuse", (test) => {
    assert.equal(told("/", `${"a".repeat(199)}🚲`).title, "a".repeat(199));
    assert.equal(told("/bike".repeat(500)).url.length, 2000);
    const warn = test.mock.method(console, "warn", () => {});
    for (const context of [["list"], "text", { long: "ü".repeat(2048) }])
      assert.equal(surroundingsOf({ context: JSON.stringify(context) }).context, undefined);
    assert.equal(warn.mock.callCount(), 3);
  });
});
