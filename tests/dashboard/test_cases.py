"""Groups, crowded sagas, and acts that can't go straight through."""

import asyncio
import html
import re

from playwright.async_api import expect

from tests.cli.driving import APP
from tests.cli.shop import PaymentDue, pay
from tests.dashboard.browsing import follow, press
from tests.dashboard.test_pages import listed, next_page
from tests.support import eventually

GROUP = "?saga=OrderSaga&reason=undo_failed&service=payments&error=ConnectionError"


async def test_in_a_browser_a_group_is_assigned_and_retried_once(browse, coordinator, stick, bank, clock):
    clock.advance(days=-2)
    await stick("old", 1)
    clock.advance(days=2, seconds=-10)
    for amount in 2, 3:
        await stick(f"new-{amount}", amount)
    await coordinator.assign("OrderSaga", "new-3", "finance")
    async with browse(*APP) as page:
        await follow(page, "Retry or assign")
        await page.get_by_label("Owner").fill("payments")
        await press(page, "Assign 2 cases", "2 cases assigned")
        await page.go_back()
        await page.get_by_role("button", name="Retry 2 cases").dblclick(delay=20)
        await expect(page.locator("h1")).to_have_text("A retry of 2 cases is recorded")
        clock.advance(hours=1)
        await coordinator.run_due()
        await follow(page, "Refresh")
        await expect(page.get_by_role("status")).to_contain_text("1 case still open")
    assert (sorted(bank.refunds), len(bank.calls)) == ([2, 3], 2)
    owners = {each.saga_id: each.owner for each in await coordinator.find()}
    assert owners == {"old": "payments", "new-2": "payments", "new-3": "finance"}


async def test_a_groups_form_sent_twice_is_taken_once(client, coordinator, stick, bank):
    await stick("a")
    bank.go_down()
    for _ in range(2):
        sent = await client.post(f"/group/act{GROUP}", data={"action": "retry", "form": "the same"})
        await coordinator.run_due()
        assert sent.headers["location"].endswith("count=1")
    assert len((await coordinator.inspect("OrderSaga", "a")).acts) == 1


async def test_what_the_overview_counts_can_be_listed(client, coordinator, stick, monkeypatch):
    monkeypatch.setattr("chronicle_py.dashboard.pages.LOGS", 2)
    for order in "abc":
        await stick(order)
    await coordinator.process(PaymentDue(order_id="a", amount=5))
    page = (await client.get("/")).text
    assert "<b>2+</b>" in page
    groups = map(html.unescape, re.findall(r'<td class="cause"><a href="(.*?)"', page))
    assert [listed((await client.get(each)).text) for each in groups] == [["a", "b", "c"], ["a"]]
    first = (await client.get("/doubts")).text
    assert listed(first) + listed((await client.get(next_page(first))).text) == ["a", "b", "c"]


async def test_every_case_of_a_crowded_saga_is_told_apart_and_settled_at_once(client, coordinator, stick):
    await stick("a", [*range(1, 58)])
    page = html.unescape((await client.get("/saga?saga=OrderSaga&id=a")).text)
    cards = re.findall(r'name="sequence" value="(\d+)".*?"amount": (\d+)', page, re.S)
    assert sorted(int(amount) for _, amount in cards) == [*range(1, 58)]
    ticked = {"action": "accept", "sequence": [sequence for sequence, _ in cards]}
    asked = await client.post("/choose?saga=OrderSaga&id=a", data=ticked, follow_redirects=True)
    assert "Accept 57 effects?" in asked.text
    await client.post("/act?saga=OrderSaga&id=a", data=ticked)
    assert (await coordinator.inspect("OrderSaga", "a")).state == "rejected"


async def test_a_saga_is_rejected_from_its_page_with_a_reason(client, coordinator, bank):
    await pay(coordinator, "a")
    page = (await client.get("/saga?saga=OrderSaga&id=a")).text
    [link] = re.findall(r'href="([^"]*)">Reject the saga', page)
    assert "PaymentDue" in (await client.get(html.unescape(link))).text
    act = {"url": "/act?saga=OrderSaga&id=a", "follow_redirects": True}
    refused = await client.post(**act, data={"action": "reject", "note": "ticket 7"})
    assert ("Give a reason" in refused.text, "ticket 7" in refused.text, bank.refunds) == (True, True, [])
    taken = await client.post(**act, data={"action": "reject", "reason": "fraud"})
    assert ("<h1>Rejected</h1>" in taken.text, bank.refunds) == (True, [60])


async def test_an_act_behind_a_hanging_call_is_dropped_in_plain_words(
    client, coordinator, stick, bank, monkeypatch
):
    await stick("a")
    bank.hang()
    retrying = asyncio.create_task(coordinator.retry("OrderSaga", "a"))

    async def has_begun():
        return (await coordinator.inspect("OrderSaga", "a")).busy

    await eventually(has_begun)
    monkeypatch.setattr("chronicle_py.dashboard.acts.GLANCE", 0.01)
    page = await client.post("/act?saga=OrderSaga&id=a", data={"action": "accept", "sequence": "3"})
    assert ("busy with a call" in page.text, "lock_timeout" in page.text) == (True, False)
    bank.come_back()
    await retrying
    assert [act.action for act in (await coordinator.inspect("OrderSaga", "a")).acts] == ["retry"]


async def test_a_retry_is_not_credited_with_what_someone_accepted_later(client, coordinator, stick, bank):
    await stick("a")
    bank.go_down()
    outcome = (await client.post("/act?saga=OrderSaga&id=a", data={"action": "retry"})).headers["location"]
    assert "The retry failed" in (await client.get(outcome)).text
    await coordinator.accept("OrderSaga", "a", 3)
    assert "acted on again since" in (await client.get(outcome)).text
