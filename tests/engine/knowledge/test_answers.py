"""Editing a question with its answer."""

import pytest
from sqlalchemy import update

from engine.store.tables.knowledge import documents
from tests.site import ok, refused

ANSWERS = "/api/knowledge/faq/answers"


@pytest.mark.both_stores
async def test_an_answer_comes_back_as_typed_and_is_never_overwritten_unseen(site):
    long = "We open at nine. " * 200 + "\n\n\nSee https://shop.example/" + "x" * 1500
    hours = ok(await site.admin.post(ANSWERS, json={"question": "When?", "answer": long}))
    ok(await site.admin.post(ANSWERS, json={"question": "Where?", "answer": "Here."}))
    url = f"{ANSWERS}/{hours['name']}"
    seen = ok(await site.admin.get(url))
    assert (seen["question"], seen["answer"]) == ("When?", long)

    def edit(question, answer, seen):
        body = {"question": question, "answer": answer}
        return site.admin.put(url, json=body, headers={"If-Match": str(seen["updated_at"])})

    again = site.admin.post(ANSWERS, json={"question": "when?", "answer": "Never."}, headers={"If-Match": "0"})
    refused(await again, 409, "already_answered")
    refused(await edit("Where?", "There.", seen), 409, "already_answered")
    theirs = ok(await edit("When?", "At ten.", seen))
    refused(await edit("When?", "At eleven.", seen), 409, "changed_meanwhile")
    ok(await edit("When do you open?", "At ten.", theirs))
    refused(await edit("When?", "At noon.", theirs), 404, "not_found")
    base = ok(await site.admin.get("/api/knowledge/faq/documents"))["documents"]
    assert sorted(document["title"] for document in base) == ["When do you open?", "Where?"]
    assert ok(await site.admin.get("/api/knowledge/faq"))["passages"] == 2


async def test_an_answer_of_the_first_release_is_read_from_its_passages_and_a_file_is_none(site):
    saved = ok(await site.admin.post(ANSWERS, json={"question": "When?", "answer": "At nine.\n\nNot on Sundays."}))
    await site.app.engine.store.write(lambda conn: conn.execute(update(documents).values(answer=None)))
    assert ok(await site.admin.get(f"{ANSWERS}/{saved['name']}"))["answer"] == "At nine.\n\nNot on Sundays."
    ok(await site.admin.put("/api/knowledge/faq/documents/hours.txt", content="We open at nine."))
    refused(await site.admin.put(f"{ANSWERS}/hours.txt", json={"question": "A", "answer": "B"}), 404, "not_found")
