"""Skills reach the model when it asks for them: private ones as published, the others as they are now."""

import shutil

import pytest

from tests.site import ok, refused
from tests.skill_files import skill_md, zipped
from tests.standins.model import calling
from tests.standins.shop_api import call

SHARED = "/api/skills/returns"
PRIVATE = "/api/agents/shop/skills/returns"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "skills").mkdir()
    return tmp_path / "skills"


@pytest.fixture
def settings(settings, folder):
    return {**settings, "skills_dir": folder}


@pytest.fixture(autouse=True)
def obedient(model):
    model.script = calling


def edition(word):
    return {"SKILL.md": skill_md(f"{word} description", f"{word} steps"), "notes/a.md": f"{word} notes"}


def install(folder, files):
    for path, text in files.items():
        (folder / "returns" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "returns" / path).write_text(text)


async def edition_seen(agent, model):
    """The first word of the description in the prompt, of the instructions and of a file."""
    texts = [await agent.ask(call("load_skill", name="returns", file=file)) for file in ("", "notes/a.md")]
    return {text.split()[0] for text in [*texts, model.exchanges[-1].system.partition("- returns: ")[2]]}


async def rollback(site, version):
    return await site.admin.post("/api/agents/shop/rollback", json={"version": version})


@pytest.mark.both_stores
async def test_only_named_skills_are_listed_and_they_load_on_demand(site, model, tmp_path):
    script = f"open({str(tmp_path / 'ran')!r}, 'w')"
    ok(await site.admin.put(SHARED, content=zipped({**edition("Old"), "scripts/go.py": script})))
    ok(await site.admin.put("/api/skills/payroll", content=skill_md("Salaries", "Secret.")))
    agent = await site.agent(skills=["returns"])
    assert await agent.ask(call("load_skill", name="returns")) == "Old steps\n\nIts files: notes/a.md, scripts/go.py."
    first = str(model.exchanges[0].body)
    assert "Old description" in first and "Old steps" not in first and "Salaries" not in first
    assert await agent.ask(call("load_skill", name="returns", file="./scripts/go.py")) == script
    assert "no such skill" in await agent.ask(call("load_skill", name="payroll"))
    assert "no such file" in await agent.ask(call("load_skill", name="returns", file="../payroll/SKILL.md"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.both_stores
async def test_an_organisation_skill_is_live_but_the_list_of_skills_is_frozen(site, model):
    ok(await site.admin.put(SHARED, content=zipped(edition("Old"))))
    agent = await site.agent(skills=["returns"])
    assert await edition_seen(agent, model) == {"Old"}
    ok(await site.admin.put(SHARED, content=zipped(edition("New"))))
    await site.save()
    ok(await site.admin.put(PRIVATE, content=zipped(edition("Private"))))
    refused(await site.admin.put(SHARED, content=b"No front matter."), 422, "invalid_skill")
    assert await edition_seen(agent, model) == {"New"}
    assert "shop" in refused(await site.admin.delete(SHARED), 409, "in_use")

    await site.publish()
    await agent.ask("hi", "later")
    assert (model.exchanges[-1].tools, "returns" in model.exchanges[-1].system) == ({}, False)
    ok(await site.admin.delete(SHARED))
    assert "skill 'returns' was deleted" in refused(await rollback(site, 1), 422, "invalid_draft")
    ok(await site.admin.put(SHARED, content=skill_md()))
    ok(await rollback(site, 1))


@pytest.mark.both_stores
async def test_a_private_skill_is_frozen_with_its_files(site, model):
    assert (await site.save(skills=["returns"]))["problems"] == ["skills: there is no skill named 'returns'"]
    ok(await site.admin.put(PRIVATE, content=zipped(edition("Old"))))
    assert (await site.save("other", skills=["returns"]))["problems"]
    agent = await site.agent(skills=["returns"])
    ok(await site.admin.put(PRIVATE, content=zipped(edition("New"))))
    changes = {change["path"]: change["draft"] for change in ok(await site.admin.get("/api/agents/shop"))["changes"]}
    assert changes["frozen.skills.returns.instructions"] == "New steps"
    assert await edition_seen(agent, model) == {"Old"}
    debugged = await site.admin.post("/api/agents/shop/debug", json={"text": call("load_skill", name="returns")})
    assert ok(debugged)["reply"]["text"].startswith("New")
    await site.publish(skills=["returns"])
    assert await edition_seen(agent, model) == {"New"}
    refused(await site.admin.delete(PRIVATE), 409, "in_use")

    await site.publish()
    ok(await site.admin.delete(PRIVATE))
    ok(await rollback(site, 1))
    assert await edition_seen(agent, model) == {"Old"}
    ok(await site.admin.delete("/api/agents/shop"))
    assert (await site.save(skills=["returns"]))["problems"]


@pytest.mark.both_stores
async def test_a_platform_skill_follows_its_folder(site, model, folder, tmp_path):
    install(folder, edition("Old"))
    (tmp_path / "outside.txt").write_text("Not for the model.")
    (folder / "returns/link.txt").symlink_to(tmp_path / "outside.txt")
    agent = await site.agent(skills=["returns"])
    assert await edition_seen(agent, model) == {"Old"}
    install(folder, edition("Newer"))
    assert await edition_seen(agent, model) == {"Newer"}
    assert ok(await site.admin.get(SHARED))["files"] == ["notes/a.md"]
    refused(await site.admin.put(SHARED, content=skill_md()), 409, "name_taken")

    install(folder, {"SKILL.md": "Half written"})
    assert "must begin" in ok(await site.admin.get("/api/skills"))["problems"]["returns"]
    shutil.rmtree(folder / "returns")
    await site.restart()
    assert "folder is gone" in ok(await site.admin.get("/api/skills"))["problems"]["returns"]
    assert await edition_seen(agent, model) == {"Newer"}
    await site.publish()
    assert ok(await site.admin.get("/api/skills")) == {"skills": [], "problems": {}}


async def test_a_long_text_comes_in_parts_with_nothing_cut(site):
    text = "".join(f"第{number}条。" for number in range(3000))
    ok(await site.admin.put(SHARED, content=skill_md(instructions=text)))
    agent = await site.agent(skills=["returns"])
    parts = [await agent.ask(call("load_skill", name="returns", part=part), f"s{part}") for part in (1, 2, 3, 4)]
    texts = [part.partition("\n[Part")[0] for part in parts if "[Part" in part]
    assert len(texts) > 1 and "".join(texts) == text and "only" in parts[-1]
