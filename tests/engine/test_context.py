"""What travels with a message, and who gets it back."""

import pytest

from chronicle_py import ChronicleError, InvalidMessage, SagaContext, TransientError
from tests.engine.orders import AuditSaga, Cancelled, OrderSaga, Paid, Placed, Shop

METADATA = {"tenant": "åcme\n", "hops": [1, 2.5, None, {"ok": True}]}
GUID = "6F9619FF-8B86-D011-B42D-00C04FC964FF"


def carried(source):
    return source.message_id, source.originator, source.metadata


def test_a_context_cannot_be_changed():
    given = {"tenant": "acme"}
    context = SagaContext(message_id="m-1", metadata=given)
    given["tenant"] = "other"

    with pytest.raises(AttributeError):
        context.message_id = "m-2"
    with pytest.raises(TypeError):
        context.metadata["tenant"] = "other"
    assert carried(context) == ("m-1", None, {"tenant": "acme"})


async def test_what_is_not_a_context_is_refused_by_name(world):
    async with Shop(world, store="memory://") as shop:
        with pytest.raises(ChronicleError, match="SagaContext"):
            await shop.process(Placed(), {"message_id": "m-1"})


async def test_each_saga_gets_a_context_of_its_own(start, world):
    given = SagaContext(message_id="m-1", metadata={"hops": []})

    await (await start(OrderSaga, AuditSaga)).process(Placed(), given)
    one, other = world.contexts("reserve")
    one.metadata["hops"].append("changed")

    assert one.effect_key != other.effect_key
    assert (other.saga_id, other.attempt, other.error) == ("o-1", 1, None)
    assert other.metadata == given.metadata == {"hops": []}
    assert (given.saga_id, given.effect_key) == (None, "")


async def test_a_parked_and_then_resumed_message_and_its_undo_get_its_context_back(start, world, clock):
    first, second = await start(), await start()
    world.script("charge", TransientError())
    given = SagaContext(message_id="m-1", originator="billing", metadata=METADATA)

    await first.process(Paid(), given)
    await second.process(Placed(), SagaContext(message_id="m-2", metadata={"other": 1}))
    clock.advance(minutes=1)
    await first.run_due()
    await second.send(Cancelled())

    contexts = world.contexts("charge") + world.contexts("refund")
    assert [carried(each) for each in contexts] == [carried(given)] * 3
    assert carried((await first.view()).effects[1]) == carried(given)


async def test_a_message_id_and_originator_in_upper_case_uuid_form_come_back_as_they_arrived(shop, world):
    await shop.process(Placed(), SagaContext(message_id=GUID, originator=GUID))

    assert carried(world.contexts("reserve")[0]) == (GUID, GUID, {})


@pytest.mark.parametrize(
    "value", [object(), {1, 2}, b"bytes", float("nan"), {1: "one"}], ids=lambda v: type(v).__name__
)
async def test_metadata_that_is_not_json_is_refused_before_any_handler_runs(shop, world, value):
    with pytest.raises(InvalidMessage, match="metadata"):
        await shop.process(Placed(), SagaContext(metadata={"value": value}))

    assert (world.calls, await shop.view()) == ([], None)
