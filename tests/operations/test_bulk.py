"""Finding cases by cause, and one act on all of them."""

import pytest

from chronicle_py import CompensationRejected, SagaUsageError, handles
from tests.operations.shop import Book, Cancel, Charge, Placed, RefundOnce, Shipped


@pytest.fixture
async def app(rig, world, clock):
    """Three orders whose refunds failed. That of "B-2" was refused, and its carrier's undo too."""
    app = await rig.start(RefundOnce)
    world.fail("undo p1", ConnectionError())
    world.fail("undo p2", CompensationRejected())
    world.fail("undo carrier", CompensationRejected())
    for id, messages in (
        ("a-1", [Charge(id="a-1")]),
        ("B-2", [Charge(id="B-2", payment="p2"), Book(id="B-2")]),
        ("c-3", [Charge(id="c-3")]),
    ):
        await app.send(Placed(id=id, total=10), *messages, Cancel(id=id))
        clock.advance(hours=1)
    await app.send(Placed(id="b-open"))
    await app.assign(RefundOnce, "c-3", "finance")
    world.mend()
    return app


def ids(page):
    return [each.saga_id for each in page]


async def test_find_selects_by_cause_owner_and_part_of_the_id(app):
    for filters, expected in [
        ({"reason": "undo_failed"}, ["a-1", "c-3"]),
        ({"error": "CompensationRejected"}, ["B-2"]),
        ({"service": "payments", "owner": ""}, ["a-1", "B-2"]),
        ({"service": ""}, ["B-2"]),
        ({"service": "", "error": "ConnectionError"}, []),
        ({"owner": "finance"}, ["c-3"]),
        ({"id_contains": "b-"}, ["B-2", "b-open"]),
        ({"reason": "undo_failed", "needs_attention": False}, []),
    ]:
        assert ids(await app.find(**filters)) == expected, filters
    for wrong, cause in ({"reason": "broken"}, "the reasons are"), ({"error": OSError}, "as text"):
        with pytest.raises(SagaUsageError, match=cause):
            await app.find(**wrong)


@pytest.mark.parametrize("bound", [{"limit": 1}, {"most_read": 1}])
async def test_a_sifted_search_pages_through_all_that_match(app, monkeypatch, bound):
    monkeypatch.setattr("chronicle_py.operations.finding.PAGE", 1)
    pages = [await app.find(error="ConnectionError", **bound)]
    while pages[-1].cursor:
        pages.append(await app.find(error="ConnectionError", cursor=pages[-1].cursor, **bound))
    assert [ids(page) for page in pages if page] == [["a-1"], ["c-3"]]


async def test_cases_are_grouped_by_cause(app):
    groups = await app.case_groups()
    assert groups == (await app.stats()).groups
    assert {(each.reason, each.service, each.error): (each.cases, each.value) for each in groups} == {
        ("undo_failed", "payments", "ConnectionError"): (2, 20),
        ("undo_rejected", "payments", "CompensationRejected"): (1, 10),
        ("undo_rejected", None, "CompensationRejected"): (1, 10),
    }
    assert (groups[0].owners, groups[0].since) == ({None: 1, "finance": 1}, (await app.view("a-1")).since)


async def test_retry_all_is_recorded_once_without_classes_on_the_matching_cases_alone(app, rig, world):
    desk, before = await rig.start(), len(world.calls())
    assert await desk.retry_all(service="payments", by="on-call", note="the bank is back") == 3
    assert (await desk.retry_all(service="payments"), len(world.calls())) == (0, before)
    await app.run_due()
    assert sorted(world.tried()[before:]) == ["undo p1", "undo p1", "undo p2"]
    assert (world.standing, ids(await desk.find(needs_attention=True))) == (["carrier", "stock"], ["B-2"])
    assert [(act.action, act.by) for act in (await app.view("a-1")).acts] == [("retry", "on-call")]


async def test_retry_all_skips_keys_that_a_service_may_have_forgotten(app, clock):
    clock.advance(hours=21)
    [group] = await app.case_groups(error="ConnectionError")
    assert (group.retryable, group.old) == (2, 1)
    assert await app.retry_all(error="ConnectionError") == 1
    await app.run_due()
    assert ids(await app.find(error="ConnectionError")) == ["a-1"]
    assert await app.retry_all(error="ConnectionError", old=True) == 1


async def test_assign_all_counts_the_cases_that_change_hands(app):
    assert await app.assign_all("support", reason="undo_failed", owner="") == 1
    assert await app.assign_all("finance") == 3
    assert [each.owner for each in await app.find()] == ["finance", "finance", "finance", None]


async def test_cases_beyond_those_that_a_record_holds_are_counted_and_retried(rig, world):
    app, payments = await rig.start(RefundOnce), [f"p{number}" for number in range(25)]
    for payment in payments:
        world.fail(f"undo {payment}")
    await app.send(Placed(), *(Charge(payment=each) for each in payments), Cancel())
    world.mend()
    assert [(each.cases, each.sagas) for each in await app.case_groups()] == [(25, 1)]
    assert await app.retry_all() == 25
    assert ((await app.after()).state, world.standing) == ("rejected", [])


async def test_stats_can_leave_most_logs_unread(app):
    stats = await app.stats(logs=range(2, 100))
    assert (len(stats.needs_person), stats.open_sagas, stats.logs_read) == (3, 3, 1)
    assert ids(stats.in_doubt) == ["c-3"]


class OfCustomer(RefundOnce):
    @handles
    async def book(self, message: Book) -> None:
        self.associate("customer_id", 7)

    @handles
    async def charge(self, message: Charge) -> None:
        self.dissociate("customer_id", 7)


async def test_find_and_purge_select_by_association_and_purge_says_what_it_leaves(rig, clock):
    app, left = await rig.start(OfCustomer), []
    for id, messages in {
        "ended": [Book, Shipped],
        "open": [Book],
        "gone": [Book, Charge],
        "other": [],
    }.items():
        await app.send(Placed(id=id), *(each(id=id) for each in messages))
        clock.advance(1)
    first = await app.find(association=("customer_id", "7"), newest_first=True, limit=1)
    second = await app.find(association=("customer_id", 7), newest_first=True, cursor=first.cursor)
    assert (ids(first), ids(second), second.cursor) == (["open"], ["ended"], None)
    assert ids(await app.find(association=("customer_id", 7), state="completed")) == ["ended"]

    purged = await app.purge(association=("customer_id", 7), on_left=lambda *why: left.append(why))
    assert (purged, [(saga.saga_id, why) for saga, why in left]) == (1, [("open", "it has not ended")])
    assert ids(await app.find()) == ["open", "gone", "other"]
