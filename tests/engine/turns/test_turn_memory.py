"""A turn that has ended leaves nothing for the cycle collector, which runs rarely."""

import gc

import pytest

from engine.sessions import Work
from tests.knowledge import upload
from tests.site import ok, until
from tests.standins.model import calling


@pytest.fixture
def no_collections():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("draft", [{}, {"link_guard": {}}, {"knowledge": ["help"]}], ids=["bare", "guard", "knowledge"])
async def test_a_turns_history_leaves_memory_when_it_ends(site, model, cashier, no_collections, draft):
    ok(await site.admin.put("/api/knowledge/help", json={}))
    ok(await upload(site, "orders.md", "To look at an order, give its number."))
    agent = await cashier(**draft)
    model.script = calling

    def held():
        return [each for each in gc.get_objects() if type(each) is Work]

    async def let_go():
        return len(held()) <= of_other_tests

    of_other_tests = len(held())
    await agent.ask('look {"order": 1}')
    await until(let_go)
