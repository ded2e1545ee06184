"""Finding a record in the audit log, and what it tells."""

import pytest

from tests.accounts import invitation, member, with_token
from tests.site import ok


@pytest.mark.both_stores
async def test_records_are_found_by_what_people_know_and_a_personal_profile_is_not(site, model):
    await site.save()
    bob = await member(site, "editor", "bobby")
    script = await with_token(site, bob, "edit", "chat")
    key = ok(await script.post("/api/agents/shop/keys", json={"label": "Kasse Süd (50%)"}))
    ok(await site.admin.delete(f"/api/agents/shop/keys/{key['id']}"))
    ok(await bob.put("/api/me/profiles/job-hunt", json={"base_url": model.base_url, "model": "m"}))
    ok(await bob.delete(f"/api/me/tokens/{ok(await bob.get('/api/me/tokens'))['tokens'][0]['id']}"))
    ok(await bob.put("/api/me", json={"name": "Robert Özdemir"}))
    await invitation(site, "staff", "cleopatra")
    ok(
        await site.admin.delete(
            f"/api/invitations/{ok(await site.admin.get('/api/invitations'))['invitations'][0]['id']}"
        )
    )

    async def found(q):
        return [record["action"] for record in ok(await site.admin.get("/api/audit", params={"q": q}))["records"]]

    his = ["rename_me", "revoke_token", "put_my_profile", "create_key", "create_token", "join"]
    assert await found("özdemir") == await found("ROBERT") == his
    assert await found("Bobby") == [*his, "invite"]
    assert await found("script") == ["revoke_token", "create_key", "create_token"]
    assert await found("SÜD (50%)") == await found(key["key"][-4:] + " kasse") == ["revoke_key", "create_key"]
    assert await found("cleopatra") == ["withdraw_invitation", "invite"]
    assert await found("bobby save profile") == ["put_my_profile"]
    assert await found("job-hunt") == await found("label") == await found("[ü\\") == []
    assert "job-hunt" not in (await site.admin.get("/api/audit")).text
