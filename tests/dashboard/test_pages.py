import html
import re

import pytest

from chronicle_py import Saga, SagaCoordinator, StoreError, starts
from chronicle_py.dashboard import create_dashboard
from tests.cli.driving import AWKWARD, AWKWARD_AS_SHOWN
from tests.cli.shop import OrderCancelled, OrderPlaced, OrderShipped, PaymentDue, pay


def listed(page):
    return re.findall(r'<td class="name">\s*<a [^>]*>(.*?)</a>', page)


def next_page(page, way="next"):
    return next(map(html.unescape, re.findall(f'rel="{way}" href="(.*?)"', page)), None)


async def test_the_first_page_lists_what_needs_a_person_oldest_first(client, coordinator, stick, monkeypatch):
    monkeypatch.setattr("chronicle_py.dashboard.pages.ROWS", 2)
    await pay(coordinator, "fine", then=OrderShipped)
    for order in "c", "a", "b":
        await stick(order)
    page = (await client.get("/")).text
    assert "3 sagas need a person" in page
    assert listed(page.partition("Effects in doubt <small>")[0]) == ["c", "a"]
    assert page.count("<figure") == 5
    assert 'href="/sagas?attention=1&amp;order=oldest">See all 3' in page


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, ["open", "stuck", "shipped"]),
        ({"order": "oldest", "saga": "OrderSaga", "state": ""}, ["shipped", "stuck", "open"]),
        ({"state": "pending"}, ["open"]),
        ({"attention": "1"}, ["stuck"]),
        ({"older_than": "1 day"}, ["shipped"]),
        ({"newer_than": "12h"}, ["open", "stuck"]),
        ({"q": " shipped\t"}, ["shipped"]),
        ({"q": "nothing"}, []),
        ({"q": "PE"}, ["open"]),
        ({"q": "stuck"}, ["stuck"]),
        ({"reason": "undo_failed", "no": "owner"}, ["stuck"]),
        ({"owner": "finance"}, []),
        ({"association": "amount = 60"}, ["open", "stuck", "shipped"]),
    ],
)
async def test_search_and_filters(client, coordinator, stick, clock, query, expected):
    await pay(coordinator, "shipped", then=OrderShipped)
    clock.advance(days=2)
    await stick("stuck")
    await pay(coordinator, "open")
    assert listed((await client.get("/sagas", params=query)).text) == expected


async def test_paging_keeps_the_filter_and_misses_nothing(client, coordinator, stick, monkeypatch):
    monkeypatch.setattr("chronicle_py.dashboard.search.ROWS", 2)
    for number in range(5):
        await stick(f"stuck-{number}")
        await pay(coordinator, f"open-{number}")
    path, seen = "/sagas?attention=1&order=oldest", []
    while path:
        page = (await client.get(path)).text
        path, seen = next_page(page), seen + listed(page)
    assert seen == [f"stuck-{number}" for number in range(5)]
    for where, numbers in ("Page 3: 5 to 5", "4"), ("Page 2: 3 to 4", "23"), ("Page 1: 1 to 2", "01"):
        assert (where in page, listed(page)) == (True, [f"stuck-{number}" for number in numbers])
        if path := next_page(page, "prev"):
            page = (await client.get(path)).text
    assert path is None


@pytest.mark.parametrize("typed", [AWKWARD, AWKWARD_AS_SHOWN])
async def test_an_id_is_found_as_it_is_and_as_it_is_shown(client, coordinator, typed):
    await pay(coordinator, AWKWARD, then=OrderShipped)
    page = (await client.get("/sagas", params={"q": typed})).text
    assert [*map(html.unescape, listed(page))] == [AWKWARD_AS_SHOWN]


async def test_work_that_no_worker_takes_is_pointed_out(client, coordinator, clock):
    await pay(coordinator, "soon", expires_in=3600)
    clock.advance(hours=-1)
    await pay(coordinator, "late", expires_in=60)
    assert "no worker has taken it" in (await client.get("/saga?saga=OrderSaga&id=late")).text
    assert "no worker has taken it" in (await client.get("/")).text
    assert "no worker" not in (await client.get("/saga?saga=OrderSaga&id=soon")).text


async def test_a_long_saga_is_shown_a_page_at_a_time(client, coordinator, monkeypatch):
    monkeypatch.setattr("chronicle_py.dashboard.pages.EFFECTS", 2)
    await pay(coordinator, "a", then=OrderCancelled)
    first = (await client.get("/saga?saga=OrderSaga&id=a")).text
    second = (await client.get(next_page(first))).text
    assert (first.count("<summary>"), second.count("<summary>"), next_page(second)) == (2, 1, None)
    assert "<strong>OrderCancelled" not in first


async def test_timers_and_a_saga_that_has_not_started_are_shown(client, coordinator):
    await pay(coordinator, "timed", expires_in=60)
    await coordinator.process(PaymentDue(order_id="early", amount=5))
    assert re.search("Timers.*OrderCancelled", (await client.get("/saga?saga=OrderSaga&id=timed")).text, re.S)
    assert re.search("unstarted.*parked", (await client.get("/saga?saga=OrderSaga&id=early")).text, re.S)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/saga?saga=OrderSaga&id=b", 404, "no OrderSaga with the id “b”"),
        ("/saga", 400, "The saga id is empty"),
        ("/saga?saga=OrderSaga&id=a&page=last", 400, "whole number"),
        ("/sagas?state=done", 400, "no state 'done'"),
        ("/sagas?older_than=soon", 400, "'soon' is not a duration"),
        ("/sagas?cursor=%C5%BC", 400, "cursor"),
        ("/sagas?q=" + "x" * 600, 400, "512 bytes"),
        ("/nowhere", 404, "no such page"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_bad_address_gets_a_page_that_names_the_cause(client, stick, path, status, cause):
    await stick("a")
    page = await client.get(path)
    assert page.status_code == status
    assert cause in html.unescape(page.text)


async def test_an_act_on_a_stale_page_says_what_happened_meanwhile(client, coordinator, stick):
    await stick("a")
    await coordinator.resolve("OrderSaga", "a", 3)
    page = await client.post("/act?saga=OrderSaga&id=a", data={"action": "accept", "sequence": "3"})
    assert (page.status_code, "already resolved by an operator" in page.text) == (400, True)
    assert 'href="/saga?saga=OrderSaga&amp;id=a"' in page.text


async def test_a_store_outage_is_a_page_that_says_so(client, coordinator, monkeypatch):
    async def fail(**arguments):
        raise StoreError("The store did not answer")

    monkeypatch.setattr(coordinator, "stats", fail)
    page = await client.get("/")
    assert (page.status_code, "The store did not answer" in page.text) == (503, True)


async def test_another_services_saga_can_be_read_and_assigned_but_not_retried(url, visit, stick):
    class Other(Saga):
        @starts
        async def begin(self, message: OrderPlaced): ...

    await stick("a")
    async with SagaCoordinator([Other], store=url, worker=False) as other:
        client = visit(create_dashboard(other, authorize=lambda request: "support"))
        page = (await client.get("/saga?saga=OrderSaga&id=a")).text
    assert re.findall('name="action" value="(.*?)"', page) == ["assign"]
    assert "This application has no OrderSaga" in page


async def test_a_refund_in_doubt_is_marked_on_the_undo_and_not_on_the_charge(client, stick):
    await stick("stuck")
    [link, *_] = re.findall(r'href="([^"]*stuck[^"]*)"', (await client.get("/")).text)
    page = (await client.get(html.unescape(link))).text
    assert re.search("succeeded.*?needs a person.*?in doubt", page, re.DOTALL)
    assert page.count(">in doubt<") == 1


async def test_the_first_page_gives_the_key_of_a_refund_in_doubt(client, coordinator, stick):
    await stick("stuck")
    charge = (await coordinator.inspect("OrderSaga", "stuck")).effects[1]
    page = (await client.get("/")).text
    assert f"<code>{charge.compensation_key}</code>" in page
    assert f"<code>{charge.effect_key}</code>" in page
