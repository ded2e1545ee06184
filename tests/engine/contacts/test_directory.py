"""Searching the contacts."""

import pytest

from engine.contacts import identities
from tests.site import ok

pytestmark = pytest.mark.usefixtures("obedient_model")


@pytest.mark.parametrize("typed", ["özil", "ÖZIL", "mesut ö", "MESUT", "0%"])
async def test_a_name_is_found_in_any_case(site, typed):
    for name in ("Mesut Özil 10%", "Mia Berg 100"):
        await site.app.engine.store.write(identities.create, name)
    found = ok(await site.admin.get("/api/contacts", params={"q": typed}))["contacts"]
    assert [contact["name"] for contact in found] == ["Mesut Özil 10%"]
