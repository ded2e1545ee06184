import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { applyEvent, EMPTY, inOrder, runningReply, unreadCount } from "../src/chat/transcript";
import { message, texts } from "./browser";

const after = (...events) => events.reduce((all, [name, data]) => applyEvent(all, { name, data }), EMPTY);
const asks = (id, text) => ["message", message(id, "user", text)];
const receipt = (id, status, reply_id) => ["receipt", { id, status, reply_id }];
const delta = (text) => ["delta", { reply_id: "r1", text }];
const BEGUN = [asks("m1", "one"), receipt("m1", "running", "r1"), delta("Let me "), delta("see")];

describe("a transcript", () => {
  it("puts a running reply below its question, and above what is queued", () => {
    const shown = inOrder(after(...BEGUN, asks("m2", "two"), receipt("m2", "queued")));
    assert.deepEqual(texts(shown), ["one", "Let me see", "two"]);
  });

  it("takes text back at a reset, and is not changed by events that come twice", () => {
    const ending = [receipt("m1", "answered", "r1"), ["reply", { id: "r1", text: "Done" }]];
    assert.equal(after(...BEGUN, ["reset", { reply_id: "r1", text: "New" }]).live.text, "New");
    const twice = after(...BEGUN, ...ending, BEGUN[0], ...ending);
    assert.deepEqual([texts(inOrder(twice)), runningReply(twice)], [["one", "Done"], undefined]);
  });

  it("drops the running text at a takeover, but keeps what the agent wrote as it handed off", () => {
    const takeover = [["ownership", { with_staff: true }], receipt("m1", "with_staff")];
    const kept = ["message", message("r1", "assistant", "Let me see")];
    assert.deepEqual(texts(inOrder(after(...BEGUN, ...takeover))), ["one"]);
    assert.deepEqual(texts(inOrder(after(...BEGUN, kept, ...takeover))), ["one", "Let me see"]);
  });

  it("counts unseen answers, and notices only where there is none", () => {
    const count = (...roles) => unreadCount(roles.map((role) => message(role, role, "")));
    assert.deepEqual([count("user"), count("staff", "assistant", "notice"), count("notice", "notice")], [0, 2, 1]);
    assert.equal(unreadCount([message("m1", "staff", "", { seen: true })]), 0);
  });
});
