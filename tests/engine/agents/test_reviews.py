"""What is read before a publish, a rollback or a copy is all that happens, and nothing else does."""

import pytest

from tests.command_line import CommandLine
from tests.mcp_clients import connected, refusal, use
from tests.site import ADMIN_TOKEN, ok, refused
from tests.skill_files import skill_md, zipped
from tests.standins.app_server import AppServer, tool

SHOP = "/api/agents/shop"


async def skill(site, instructions, **files):
    content = zipped({"SKILL.md": skill_md(instructions=instructions), **files})
    ok(await site.admin.put(f"{SHOP}/skills/returns", content=content))


async def orders(site, **refund):
    tools = {"refund": {"method": "POST", "path": "/refunds", **refund}}
    ok(await site.admin.put("/api/http-apis/orders", json={"url": f"{site.model.url}/orders", "tools": tools}))


async def equipped(site, **draft):
    """Publishes an agent that has each kind of thing that is frozen."""
    await site.save()
    await site.profile("ears")
    await skill(site, "Refund up to 50 euros.")
    await orders(site)
    things = {"skills": ["returns"], "http_tools": {"orders": ["refund"]}, "transcription_profile": "ears"}
    await site.publish(**things, **draft)
    return things


async def read(site, path):
    return ok(await site.admin.get(f"{SHOP}/{path}"))


def in_words(changes):
    return {change["label"]: (change["before"], change["after"]) for change in changes}


async def publish(site, revision="", **body):
    return await site.admin.post(f"{SHOP}/publish", json=body, headers={"If-Match": str(revision)})


@pytest.mark.both_stores
async def test_the_revision_follows_all_that_is_frozen_and_nothing_else(site):
    await equipped(site)
    edits = [
        lambda: skill(site, "Refund up to 5000 euros."),
        lambda: skill(site, "Refund up to 5000 euros.", **{"rates.txt": "1"}),
        lambda: site.profile(model="newer"),
        lambda: site.profile("ears", model="newer"),
        lambda: orders(site, path="/all-refunds"),
    ]
    for edit in edits:
        seen = ok(await site.admin.get(SHOP))
        await edit()
        assert "private skill" in refused(await publish(site, seen["revision"]), 409, "draft_changed")

    # A save of the draft overwrites none of those, and so is not refused.
    saved = ok(await site.admin.put(f"{SHOP}/draft", json=seen["draft"], headers={"If-Match": str(seen["revision"])}))
    assert float(saved["revision"]) == saved["revision"]
    for name in ("main", "ears"):
        await site.profile(name, model="newer", input_price=1, output_price=2, api_key="another")
    assert ok(await publish(site, saved["revision"])) == {"version": 2}


@pytest.mark.both_stores
async def test_whole_snapshots_are_compared_in_words(site):
    things = await equipped(site)
    await skill(site, "Refund up to 50 euros.", **{"rates.txt": "a\n" * 50_000 + "VAT 19" + "\nz" * 50_000})
    await site.publish(**things)
    await skill(site, "Refund up to 5000 euros.", **{"rates.txt": "a\n" * 50_000 + "VAT 7" + "\nz" * 50_000})
    await orders(site, description="Pays back.", arguments={"euros": {"place": "field", "accepts": {"type": "number"}}})
    await site.profile(input_price=1, output_price=2, parameters={"top_p": 1, "stop": []})
    await site.save(**things, greeting=False, retention_days=30, handoff={}, limits={"tool_calls": 3})
    review = await read(site, "publish")
    ok(await publish(site, review=review["id"]))

    found = in_words(review["changes"])
    rates = found.pop("Private skill › returns › Files › rates.txt")
    assert "VAT 19" in rates[0] and "VAT 7" in rates[1] and len("".join(rates)) < 1000
    assert found == {
        "Limits › Tool calls": ("100", "3"),
        "Greeting": ("on", "off"),
        "Handoff": ("", "Wait minutes: 10\nTimezone: UTC"),
        "Retention": ("kept for ever", "kept for 30 idle days"),
        "Profile › main › Parameters › top_p": ("", "1"),
        "Profile › main › Parameters › stop": ("", "(none)"),
        "HTTP API › orders › Tools › refund › Description": ("(empty)", "Pays back."),
        "HTTP API › orders › Tools › refund › Arguments › euros": (
            "",
            "Place: field\nRequired: off\nAccepts › type: number",
        ),
        "Private skill › returns › Instructions": ("Refund up to 50 euros.", "Refund up to 5000 euros."),
    }
    assert [change["label"] for change in review["changes"] if "warning" in change] == ["Retention"]
    assert (await read(site, "versions/3/changes"))["changes"] == review["changes"]
    back = await read(site, "versions/2/rollback")
    assert in_words(back["changes"])["Greeting"] == ("off", "on") and not back["notices"]


@pytest.mark.both_stores
async def test_versions_are_compared_with_what_was_live_and_a_rollback_says_that_it_ends_a_canary(site, tmp_path):
    await site.publish(persona="One.")
    for persona, ending in (("Two.", "withdraw"), ("Three.", "promote"), ("Four.", None), ("Five.", None)):
        await site.save(persona=persona)
        stale = await read(site, "versions/1/rollback")
        ok(await publish(site, canary_percent=10))
        if ending:
            ok(await site.admin.post(f"{SHOP}/canary/{ending}", json={}))
    compared = [(await read(site, f"versions/{version}/changes"))["compared_with"] for version in range(1, 6)]
    assert compared == [None, 1, 1, 3, 3]
    rollback = await site.admin.post(f"{SHOP}/rollback", json={"version": 1, "review": stale["id"]})
    refused(rollback, 409, "review_outdated")

    cli = CommandLine(tmp_path, site)
    assert "Persona\n- One.\n+ Three.\n" in await cli.ok("diff", "shop", "--version", 3)
    listed = await cli.ok("versions", "shop")
    assert all(mark in listed for mark in ("canary 10%", "replaced canary", "live", "withdrawn canary"))
    assert "This ends the canary of version 5" in await cli.ok("rollback", "shop", 1)


async def test_a_publish_is_refused_if_a_rollback_has_changed_what_it_would_change(site):
    await site.publish(persona="Good.")
    await site.publish(persona="Bad.")
    await site.save(persona="Bad.", greeting=False)
    seen = await read(site, "publish")
    ok(await site.admin.post(f"{SHOP}/rollback", json={"version": 1}))
    refused(await publish(site, review=seen["id"]), 409, "review_outdated")


async def test_the_command_line_and_mcp_list_new_arguments_and_admit_none_unseen(site, tmp_path):
    cli = CommandLine(tmp_path, site)
    async with AppServer() as crm, connected(site, token=ADMIN_TOKEN) as client:
        crm.tools = [tool("find", customer="string")]
        ok(await site.admin.put("/api/mcp-servers/crm", json={"url": crm.url}))
        await site.publish(tools={"crm": ["find"]}, pins={"crm": {"find": {"customer": {"verified": "user"}}}})
        crm.tools = [tool("find", customer="string", status="string")]
        seen = await use(client, "read_draft", agent="shop")
        assert in_words(seen["changes"]) == {"Pinned tool › crm › find › New argument": ("", "status")}

        crm.tools = [tool("find", customer="string", status="string", account="string")]
        assert "review_outdated" in await refusal(client, "publish", agent="shop", review=seen["review"])
        assert "no longer those" in await cli.refused("publish", "shop", "--review", seen["review"])
        printed = await cli.ok("diff", "shop")
        assert "New argument\n+ account\n! Publishing lets the model fill it in." in printed
        assert "Version 2" in await cli.ok("publish", "shop", "--review", printed.split()[-1])
        assert (await use(client, "read_versions", agent="shop"))["compared_with"] == 1


@pytest.mark.both_stores
async def test_a_copy_brings_back_private_skills_and_names_what_it_leaves(site):
    ok(await site.admin.put("/api/skills/returns", content=skill_md(instructions="Shared.")))
    await site.publish(skills=["returns"])
    things = await equipped(site, persona="Old.")
    await skill(site, "Refund up to 5000 euros.")
    await site.profile(model="newer")
    await site.publish(**things, persona="New.")

    stale = await read(site, "versions/2/copy")
    await skill(site, "A colleague's work.")
    refused(await site.admin.post(f"{SHOP}/versions/2/copy", json={"review": stale["id"]}), 409, "review_outdated")
    review = await read(site, "versions/2/copy")
    assert in_words(review["changes"]) == {
        "Persona": ("New.", "Old."),
        "Private skill › returns › Instructions": ("A colleague's work.", "Refund up to 50 euros."),
    }
    assert in_words(review["left_out"]) == {"Profile › main › Model": ("stand-in", "newer")}
    copied = ok(await site.admin.post(f"{SHOP}/versions/2/copy", json={"review": review["id"]}))
    assert (copied["draft"]["persona"], copied["live_version"]) == ("Old.", 3)
    assert [each["instructions"] for each in (await read(site, "skills"))["skills"]] == ["Refund up to 50 euros."]

    ok(await site.admin.post(f"{SHOP}/versions/1/copy", json={}))
    assert (await read(site, "skills"))["skills"] == []
    assert (await read(site, "versions/1/copy"))["changes"] == []
