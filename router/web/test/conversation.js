import assert from "node:assert/strict";
import { beforeEach, describe, it } from "node:test";
import { Refusal } from "../src/chat/transport";
import { keepUnsentFor, recallUnsent } from "../src/chat/unsent";
import { backOnline, message, newBrowser, opened, settled, texts } from "./browser";

const LOST = new TypeError("Failed to fetch");

async function say(chat, ...all) {
  for (const text of all) chat.send(text);
  await settled();
}

async function answer(attempt, how, value) {
  attempt[how](value);
  await settled();
}

function signIn(person) {
  newBrowser();
  keepUnsentFor("", undefined);
  keepUnsentFor("page", person);
}

describe("sending", () => {
  beforeEach(() => signIn("ada"));

  it("goes one at a time, and repeats a lost attempt under its key", async () => {
    const { chat, server } = await opened();
    await say(chat, "one", "two");
    await answer(server.sends[0], "fail", LOST);
    assert.equal(chat.state.offline, true);
    await backOnline();
    await answer(server.sends[1], "accept", "m1");
    assert.deepEqual(texts(server.sends), ["one", "one", "two"]);
    assert.equal(server.sends[0].key, server.sends[1].key);
    assert.equal(chat.state.offline, false);
  });

  it("shows a message once, whether its event or its answer comes first", async () => {
    const { chat, server } = await opened();
    await say(chat, "one", "two");
    await server.emit(1, "message", message("m1", "user", "one"));
    await answer(server.sends[0], "accept", "m1");
    await answer(server.sends[1], "accept", "m2");
    assert.deepEqual(texts(chat.state.unsent), ["two"]);
    await server.emit(2, "message", message("m2", "user", "two"));
    assert.deepEqual([texts(chat.state.messages), chat.state.unsent], [["one", "two"], []]);
  });

  it("gives refused messages back in their order, before what was typed since", async () => {
    const { chat, server } = await opened();
    await say(chat, "one", "two");
    chat.edit({ text: "three" });
    for (const place of [0, 1]) await answer(server.sends[place], "fail", new Refusal(429, "rate_limited", "Slow"));
    chat.resume();
    assert.deepEqual([chat.state.input.text, chat.state.problem.message], ["one\ntwo\nthree", "Slow"]);
  });

  it("holds a message whose identity is refused, says why, and sends it after a renewal", async () => {
    const { chat, server } = await opened();
    await say(chat, "one");
    await answer(server.sends[0], "fail", new Refusal(401, "identity_refused", "Expired"));
    assert.deepEqual([texts(chat.state.unsent), chat.state.problem.message], [["one"], "Expired"]);
    chat.resume();
    await settled();
    assert.deepEqual([texts(server.sends), chat.state.problem], [["one", "one"], undefined]);
  });
});

describe("a press", () => {
  beforeEach(() => signIn("ada"));

  const [YES, NO] = ["Yes", "No"].map((label) => ({ id: label.toLowerCase(), label }));
  const ASKED = message("r1", "assistant", "Refund?", { choices: [YES, NO], choices_open: true });

  it("is sent once on a slow network, and again under its key by the next page", async () => {
    const first = await opened([ASKED]);
    for (const choice of [YES, YES, NO]) first.chat.press("r1", choice);
    await settled();
    assert.deepEqual(texts(first.chat.state.unsent), ["Yes"]);
    const { chat, server } = await opened([ASKED]);
    assert.deepEqual([server.sends[0].key, server.sends[0].choice], [first.server.sends[0].key, "yes"]);
    assert.equal(chat.canPress("r1"), false);
  });

  it("can be made again after a refusal, and never becomes typed text", async () => {
    const { chat, server } = await opened([ASKED]);
    chat.press("r1", YES);
    await settled();
    await answer(server.sends[0], "fail", new Refusal(429, "rate_limited", "Slow down"));
    assert.deepEqual([chat.canPress("r1"), chat.state.input.text, chat.state.unsent], [true, "", []]);
  });

  it("is not what a label means that was typed before the question came", async () => {
    const { chat, server } = await opened();
    await say(chat, "Yes");
    await answer(server.sends[0], "fail", LOST);
    await server.emit(1, "reply", { id: "r1", text: "Refund?", choices: [YES, NO] });
    await backOnline();
    await answer(server.sends[1], "accept", "m1");
    await say(chat, "Yes");
    assert.equal(server.sends[1].sentAt, server.sends[0].sentAt);
    assert.deepEqual([server.sends[1].lastQuestion, server.sends[2].lastQuestion], ["", "r1"]);
  });
});

describe("the next page", () => {
  beforeEach(() => signIn("ada"));

  it("has the typed text, and sends what was on its way under the same key", async () => {
    const first = await opened([message("m0", "user", "yes")]);
    await say(first.chat, "yes", "and this");
    first.chat.edit({ text: "half" });
    const { chat, server } = await opened(first.server.messages);
    assert.equal(server.sends[0].key, first.server.sends[0].key);
    assert.deepEqual([texts(chat.state.unsent), chat.state.input.text], [["yes", "and this"], "half"]);
  });

  it("does not repeat a message that has arrived", async () => {
    await say((await opened()).chat, "one");
    const { chat, server } = await opened([message("m1", "user", "one")]);
    assert.deepEqual([server.sends, chat.state.unsent, sessionStorage.items.size], [[], [], 0]);
  });

  it("knows a message that has arrived masked from another one", async () => {
    const stored = [message("m1", "user", "Pay with [card ending 6467] or [masked iban].")];
    for (const [end, sends] of Object.entries({ ".": 0, "?": 1 })) {
      signIn("ada");
      await say((await opened()).chat, `Pay with 4539 1488 0343 6467 or DE02120300000000202051${end}`);
      assert.equal((await opened(stored)).server.sends.length, sends);
    }
  });

  it("offers an old message again, and does not send it", async (test) => {
    await say((await opened()).chat, "cancel my order");
    const later = Date.now() + 3_600_000;
    test.mock.method(Date, "now", () => later);
    const { chat, server } = await opened();
    assert.deepEqual([server.sends, chat.state.input.text], [[], "cancel my order"]);
  });

  it("gives another person nothing, even if the first one's chat closes late", async () => {
    const first = await opened();
    await say(first.chat, "on its way");
    first.chat.edit({ text: "private", files: [new File([], "passport.png")] });
    keepUnsentFor("page", "bob");
    first.chat.close();
    const { chat, server } = await opened();
    assert.deepEqual([chat.state.input, server.sends], [{ text: "", files: [] }, []]);
    assert.equal(sessionStorage.items.size, 0);
  });

  it("follows a visitor who signs in, with a message that waited for that", async () => {
    const file = new File([], "wheel.png");
    const first = await opened([], { identified: () => new Promise(() => {}) });
    await say(first.chat, "yes");
    first.chat.edit({ text: "half", files: [file] });
    keepUnsentFor("users", "u-1", { place: "page", person: "ada" });
    const { chat, server } = await opened([message("m0", "user", "yes")]);
    assert.deepEqual([first.server.sends, texts(server.sends)], [[], ["yes"]]);
    assert.deepEqual(chat.state.input, { text: "half", files: [file] });
    assert.deepEqual([...sessionStorage.items.keys()], ["stellwerk:unsent:users"]);
  });

  it("finds the text under the name that a new chat has been given", async () => {
    let key = "new";
    const { chat } = await opened([], { unsentKey: () => key });
    chat.edit({ text: "half" });
    key = "chat-1";
    chat.close();
    assert.deepEqual([recallUnsent("new").text, recallUnsent("chat-1").text], ["", "half"]);
  });
});

describe("a conversation that was left", () => {
  beforeEach(() => signIn("ada"));

  it("sends nothing more by itself", async () => {
    const { chat, server } = await opened();
    await say(chat, "one", "two");
    chat.close();
    await answer(server.sends[0], "accept", "m1");
    assert.deepEqual(texts(server.sends), ["one"]);
  });

  it("goes on sending if its transport asks for that, and gives back only what is refused", async () => {
    const told = [];
    const { chat, server } = await opened([], { onLeftUnsent: ({ message }) => told.push(message) });
    await say(chat, "one", "two");
    chat.edit({ text: "half" });
    await answer(server.sends[0], "fail", LOST);
    chat.close();
    await backOnline();
    await answer(server.sends[1], "accept", "m1");
    await answer(server.sends[2], "fail", new Refusal(409, "claimed", "Lee has it"));
    const next = await opened();
    assert.deepEqual([texts(server.sends), told], [["one", "one", "two"], ["Lee has it"]]);
    assert.deepEqual([next.server.sends, next.chat.state.input.text], [[], "half\ntwo"]);
  });
});

describe("following", () => {
  beforeEach(() => signIn("ada"));

  it("goes on after the last event when the stream breaks", async () => {
    const { server } = await opened();
    await server.emit(7, "message", message("m1", "staff", "Hello"));
    server.streams[0].stream.close();
    await settled();
    await backOnline();
    assert.equal(server.streams[1].after, 7);
  });

  it("drops the old stream when it is opened anew, and keeps what is typed", async () => {
    const { chat, server } = await opened([message("m1", "user", "old")]);
    chat.edit({ text: "half" });
    server.messages = [message("m2", "user", "other"), message("m3", "staff", "Answer")];
    chat.reopen();
    chat.reopen();
    await settled();
    await server.emit(9, "message", message("m9", "staff", "Of the old session"), server.streams[0]);
    assert.deepEqual([texts(chat.state.messages), chat.state.input.text], [["other", "Answer"], "half"]);
    assert.deepEqual([server.streams.length, server.streams[0].signal.aborted, server.streams[1].after], [2, true, 2]);
    assert.equal(chat.state.arrived.text, "Answer");
  });

  it("loads a page that was refused once the credentials are renewed", async () => {
    let refusal = new Refusal(401, "unauthorized", "Sign in");
    const history = { messages: [message("m1", "user", "one")], last_event: 1 };
    const { chat } = await opened([], { open: async () => (refusal ? Promise.reject(refusal) : history) });
    assert.equal(chat.state.ended, refusal);
    refusal = undefined;
    chat.resume();
    await settled();
    assert.deepEqual([texts(chat.state.messages), chat.state.ended], [["one"], undefined]);
  });

  it("tells of each seen message once", async () => {
    const said = [message("m1", "user", "?"), message("m2", "staff", "a", { seen: true }), message("m3", "staff", "b")];
    const { chat, server } = await opened(said);
    chat.markSeen();
    await server.emit(3, "message", message("m3", "staff", "b"));
    chat.markSeen();
    assert.deepEqual(server.seen, [["m3"]]);
  });
});
