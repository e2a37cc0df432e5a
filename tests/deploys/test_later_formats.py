"""What a later release wrote is left whole, and asks for an upgrade, not a restore."""

import pytest

from chronicle_py import SagaContext, UnreadableSaga
from tests.deploys.bank import Account, Opened, Paid, Refused, logged_text, send

KEY = "Account", "a"


def swap(old, new):
    return lambda body: body.replace(old, new, 1)


def longer_trailer(body):
    header, data, trailer, *inline = body.split(b"\n")
    return b"\n".join([header, data, trailer[:-1] + b",7]", *inline])


RECORDS = {
    "format": swap(b'"format":2', b'"format":3'),
    "format that is no JSON": lambda body: b'{"format":12,\xff\x00',
    "field": swap(b'"life"', b'"mood":1,"life"'),
    "inner field": swap(b'"attempts"', b'"mood":1,"attempts"'),
    "state": swap(b'"pending"', b'"paused"'),
    "field of a parked message": swap(b'"Paid",""]', b'"Paid","",7]'),
    "field of the trailer": longer_trailer,
}
ENTRIES = {
    "kind": swap(b'"is":"ended"', b'"is":"teleported"'),
    "field": swap(b'"writer"', b'"mood":1,"writer"'),
    "inner field": swap(b'"message_id"', b'"mood":1,"message_id"'),
    "status": swap(b'"succeeded"', b'"shelved"'),
    "format": lambda body: b'{"format":3,\xff\x00',
    "seal": lambda body: b'{"is":"sealed_anew"}\n\xff\x00',
}
MAIL = {
    "format": swap(b"[2,", b"[3,"),
    "field": swap(b'"name"', b'"mood":1,"name"'),
    "seal": ENTRIES["seal"],
}


def assert_asks_for_an_upgrade(*texts):
    for text in map(str, texts):
        assert "Upgrade" in text
        assert "corrupt" not in text and "backup" not in text


@pytest.mark.parametrize("change", RECORDS.values(), ids=RECORDS)
async def test_a_later_record_is_left_whole(start, contents, bank, clock, caplog, change):
    newer = await start(Account)
    bank.faults["pay"] += ConnectionError(), ConnectionError()
    for number, message in enumerate([Opened(), Paid(cents=1), Paid(cents=2)]):
        await send(newer, message, number)
    await contents.change_record(KEY, change)
    before, older = await contents.backup(), await start(Account)
    clock.advance(minutes=1)
    caplog.clear()

    await older.run_due()
    assert_asks_for_an_upgrade(logged_text(caplog), (await older.inspect(*KEY)).read_error)
    for call in send(older, Paid(cents=3), 3), older.reject(*KEY, "no"), older.assign(*KEY, "desk"):
        with pytest.raises(UnreadableSaga) as raised:
            await call
        assert_asks_for_an_upgrade(raised.value)
    assert [each.saga_id for each in await older.find()] == ["a"]
    assert (await contents.backup(), bank.calls) == (before, [])


async def test_a_later_record_is_not_purged(start, contents):
    coordinator = await start(Account)
    await send(coordinator, Opened())
    await send(coordinator, Refused())
    await contents.change_record(KEY, RECORDS["field"])
    before = await contents.records()
    assert await coordinator.purge(older_than=0) == 0
    assert await contents.records() == before


@pytest.mark.parametrize("change", ENTRIES.values(), ids=ENTRIES)
async def test_a_later_entry_is_left_whole_with_its_undo(start, contents, bank, clock, change):
    newer = await start(Account, apart=True)
    for number, message in enumerate([Opened(), Paid(cents=1)]):
        await send(newer, message, number)
    as_written = await contents.backup()
    await contents.change_log("a", lambda bodies: [*map(change, bodies)])
    [before], older = (await contents.logs()).values(), await start(Account, apart=True)

    assert_asks_for_an_upgrade((await older.inspect(*KEY)).read_error)
    with pytest.raises(UnreadableSaga) as raised:
        await send(older, Refused(), "refused")
    assert_asks_for_an_upgrade(raised.value)
    [after] = (await contents.logs()).values()
    assert (after[: len(before)], bank.values("refund")) == (before, [])

    [original] = as_written[1].values()
    await contents.change_log("a", lambda bodies: [each.body for each in original] + bodies[len(original) :])
    clock.advance(minutes=1)
    await newer.run_due()
    assert ((await newer.inspect(*KEY)).state, bank.values("refund")) == ("rejected", [1])


@pytest.mark.parametrize("change", MAIL.values(), ids=MAIL)
async def test_a_later_submitted_message_is_left_whole(start, contents, caplog, change):
    coordinator = await start(Account)
    await coordinator.submit(Opened(), SagaContext(message_id=1))
    [key] = await contents.records()
    await contents.change_record(key, change)
    before = (await contents.records())[key]

    await coordinator.run_due()
    assert_asks_for_an_upgrade(logged_text(caplog))
    assert (await contents.records())[key].body == before.body
    assert await coordinator.inspect(*KEY) is None
