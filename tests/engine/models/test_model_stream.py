"""Reading a chat completions stream, with the ways in which providers depart from OpenAI's."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.models.answers import Answer, ModelError
from engine.models.profiles import Profile
from engine.models.protocols import stream as streams
from engine.models.protocols.chat_stream import ChatParser

DONE = b"data: [DONE]\n\n"
SIGNATURE = {"google": {"thought_signature": "c2ln"}}


def event(**chunk):
    return f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode()


def delta(finish_reason=None, **fields):
    return event(choices=[{"delta": fields, "finish_reason": finish_reason}])


def piece(name=None, arguments=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def parse(*chunks, answer=None, **profile):
    parser = ChatParser(Profile(base_url="https://model.example/v1", model="m", **profile), answer or Answer())
    for chunk in chunks:
        parser.feed(chunk)
    return parser.close()


def cut(sequence, places):
    places = sorted(place % (len(sequence) + 1) for place in places)
    return [sequence[start:end] for start, end in zip([0, *places], [*places, None], strict=True)]


TEXTS = {
    "null and absent fields": [event(), event(choices=None), event(choices=[{}]), delta(content=None, role="x")],
    "Azure's filter chunks": [event(choices=[], model=""), event(choices=[{"content_filter_results": {}}])],
    "comments and other fields": [b": OPENROUTER PROCESSING\n\n", b"event: message\nid: 1\nretry: 5\n\n", b"data:\n\n"],
    "Mistral's thinking": [delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}])],
    "reasoning fields": [delta(reasoning="hm"), delta(reasoning_content="hm")],
    "a signature for the text": [delta(extra_content=SIGNATURE)],
}


@pytest.mark.parametrize("noise", TEXTS.values(), ids=TEXTS)
def test_only_text_becomes_text(noise):
    step = parse(*noise, delta(content="Hel"), *noise, delta(content=[{"type": "text", "text": "lo"}]), DONE)
    assert (step.text, step.calls) == ("Hello", ())


@pytest.mark.parametrize(
    ("chunks", "text"),
    [
        ([delta(refusal="I cannot."), DONE], "I cannot."),
        ([delta("stop", content="No DONE")], "No DONE"),
        ([delta("stop", content="Cut usage"), b'data: {"usage": {"pro'], "Cut usage"),
        ([delta("length", content="Cut te")], "Cut te"),
        ([delta(content="a\x00"), b'data: {"choices":[{"delta":{"content":"\\ude00"}}]}\n\n', DONE], "a\ufffd\ufffd"),
        ([b'{\n"choices": [{"message": {"content": "Whole"}, "finish_reason": "stop"}]\n}'], "Whole"),
        ([delta(content="a < b <thin"), DONE], "a < b <thin"),
        ([delta(content="aloud"), delta(content="</think>\n\nHi"), DONE], "Hi"),
    ],
)
def test_odd_streams_give_their_text(chunks, text):
    assert parse(*chunks).text == text


@given(st.lists(st.integers(0, 500), max_size=30), st.sampled_from([b"\n", b"\r\n"]))
def test_packets_may_split_a_stream_anywhere(places, newline):
    stream = delta(content="Grüße\u2028😀") + piece("f", '{"a": "ü"}', id="c1", index=0) + delta("tool_calls") + DONE
    step = parse(*cut(stream.replace(b"\n", newline), places))
    assert (step.text, step.calls[0].arguments) == ("Grüße\u2028😀", '{"a": "ü"}')


@given(st.lists(st.integers(0, 60), max_size=20), st.booleans())
def test_thinking_is_never_shown_wherever_its_tags_are_split(places, opener_missing):
    shown, text = [], ("" if opener_missing else "<think>") + "a secret < plan</think>\n\nIt is <b>5</b>."
    chunks = [delta(content=part) for part in cut(text, places)]
    step = parse(*chunks, DONE, answer=Answer(shown.append), opens_with_thinking=opener_missing)
    assert "".join(shown) == step.text == "It is <b>5</b>."


CALLS = {
    "interleaved": [
        piece("f", "", id="1", index=0),
        piece("g", '{"b"', id="2", index=1),
        piece(None, '{"a":1}', index=0),
        piece(None, ":2}", index=1),
    ],
    "one index for both": [
        piece("f", '{"a":1}', id="1", index=0),
        piece("g", '{"b"', id="2", index=0),
        piece(None, ":2}", index=0),
    ],
    "no index": [piece("f", '{"a"', id="1"), piece(None, ":1}"), piece("g", '{"b":2}', id="2")],
    "no id and no index": [piece("f", '{"a":1}'), piece("g", '{"b"', id=""), piece(None, ":2}", id="")],
    "id and name repeated": [
        piece("f", '{"a"', id="1", index=0),
        piece("f", ":1}", id="1", index=0),
        piece("g", '{"b":2}', id="2", index=1),
    ],
    "one id for both": [piece("f", '{"a":1}', id="1", index=0), piece("g", '{"b":2}', id="1", index=1)],
    "objects, and overlong ids": [piece("f", {"a": 1}, id="x" * 41), piece("g", {"b": 2}, id="y" * 41)],
}


@pytest.mark.parametrize("pieces", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("finish_reason", ["tool_calls", "stop", None])
def test_parallel_calls_are_told_apart(pieces, finish_reason):
    calls = parse(*pieces, delta(finish_reason), DONE).calls
    assert [(call.name, json.loads(call.arguments)) for call in calls] == [("f", {"a": 1}), ("g", {"b": 2})]
    assert len({call.id for call in calls if 0 < len(call.id) <= 40}) == 2


def test_empty_arguments_mean_an_empty_object():
    calls = parse(piece("f", ""), piece("g", None), DONE).calls
    assert [(call.name, call.arguments, call.fault) for call in calls] == [("f", "{}", None), ("g", "{}", None)]


@pytest.mark.parametrize(("arguments", "finish_reason"), [('{"a":', "stop"), ("[1]", "stop"), ("", "length")])
def test_arguments_that_are_broken_or_may_be_cut_are_a_fault(arguments, finish_reason):
    [call] = parse(piece("f", arguments, id="1"), delta(finish_reason)).calls
    assert call.fault and call.arguments == "{}"


@pytest.mark.parametrize("alone", [piece(extra_content=SIGNATURE), delta(extra_content=SIGNATURE)])
@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_a_signature_in_a_delta_of_its_own_finds_its_call(alone, order):
    [call] = parse(*[alone, piece("f", "{}", id="1", index=0)][::order], DONE).calls
    assert (call.id, call.name, call.extra) == ("1", "f", SIGNATURE)


def test_fragments_of_a_reasoning_block_are_joined():
    block, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "x"}
    fragments = [{**block, "text": "Let me ", "signature": ""}, {**block, "text": "see"}, {**block, "signature": "s"}]
    step = parse(*(delta(reasoning_details=[each]) for each in (*fragments, sealed)), delta("stop", content="Hi"))
    assert step.reasoning == {"reasoning_details": [{**block, "text": "Let me see", "signature": "s"}, sealed]}


def test_the_last_usage_counts_and_the_total_holds_hidden_reasoning():
    answer = Answer()
    first, last = (event(usage={"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": n}) for n in (12, 40))
    parse(first, delta("stop", content="Hi"), last, DONE, answer=answer)
    assert answer.usage == (10, 30, 0, 0)


@pytest.mark.parametrize(
    ("chunks", "kind"),
    [
        ([delta(content="Half")], "passing"),
        ([piece("f", "{}", id="1")], "passing"),
        ([piece("f", "{}", id="1"), delta("error"), DONE], "passing"),
        ([delta(content="Half"), event(error={"code": 502, "message": "Upstream"}), DONE], "passing"),
        ([event(error="Overloaded")], "passing"),
        ([b"<html>Welcome</html>"], "passing"),
        ([event(error={"code": 402, "message": "No credit"})], "final"),
        ([delta(reasoning_content="hm"), delta("length"), DONE], "final"),
        ([delta("content_filter"), DONE], "rejected"),
    ],
)
def test_a_broken_stream_is_an_error(chunks, kind):
    with pytest.raises(ModelError) as caught:
        parse(*chunks)
    assert caught.value.kind == kind


def test_a_model_that_never_stops_is_cut_off(monkeypatch):
    monkeypatch.setattr(streams, "LARGEST_STREAM", 1000)
    with pytest.raises(ModelError, match="passed"):
        parse(*[delta(content="more")] * 100, DONE)


def test_an_emoji_that_is_split_between_chunks_stays_whole():
    def escaped(**fields):
        return f"data: {json.dumps({'choices': [{'delta': fields}]})}\n\n".encode()

    shown, texts = [], [escaped(content=part) for part in ("Hi \ud83d", "\ude00\ud83c", "\udf89!")]
    calls = [escaped(tool_calls=[{"function": {"arguments": part}}]) for part in ('{"a":"\ud83d', '\ude00"}')]
    step = parse(*texts, piece("f"), *calls, DONE, answer=Answer(shown.append))
    assert ("".join(shown), step.text, step.calls[0].arguments) == ("Hi 😀🎉!", "Hi 😀🎉!", '{"a":"😀"}')


@pytest.mark.parametrize(
    ("body", "cause"),
    [(b"<!doctype html>\n<p>Sign in", "web page.*base_url"), (b"OK", "unreadable"), (event(error="busy"), "busy")],
)
def test_a_bad_answer_under_http_200_is_given_no_other_status(body, cause):
    with pytest.raises(ModelError, match=cause) as raised:
        parse(body)
    assert "HTTP" not in str(raised.value)
