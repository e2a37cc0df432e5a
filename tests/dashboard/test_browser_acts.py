"""Repeated, stale and concurrent acts in Chromium, against a bank that honours idempotency keys."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.cli.driving import APP
from tests.dashboard.browsing import another_tab, follow, press

FAILED = "manual_resolution_required"


async def payments_of(coordinator, order):
    view = await coordinator.inspect("OrderSaga", order)
    return {each.message.amount: each.compensation for each in view.effects if each.name == "PaymentDue"}


async def acts_of(coordinator, order):
    return [(act.action, act.note) for act in (await coordinator.inspect("OrderSaga", order)).acts]


@pytest.mark.parametrize(
    ("action", "done", "settled"),
    [("Resolve", "resolved", "compensated"), ("Accept", "accepted", "accepted_residual_effect")],
)
async def test_double_clicks_and_back_settle_one_effect(browse, coordinator, stick, action, done, settled):
    await stick("twice", [10, 20])
    async with browse(*APP) as page:
        await follow(page, "twice")
        card = page.get_by_role("region").filter(has_text='"amount": 10')
        await card.get_by_role("link", name=action).dblclick()
        await expect(page.locator("h1")).to_have_text(f"{action} #3 PaymentDue?")
        await page.get_by_role("button", name=action).dblclick(delay=20)
        await expect(page.get_by_role("status")).to_contain_text(f"support {done} #3")
        await page.go_back()
        await expect(page.locator("h1")).to_have_text(f"Already {done} by support")
        await expect(page.get_by_role("button", name=action)).to_have_count(0)
    assert await payments_of(coordinator, "twice") == {10: settled, 20: FAILED}
    assert len(await acts_of(coordinator, "twice")) == 1


async def test_a_stale_tab_is_told_who_acted_and_keeps_its_note(browse, coordinator, stick, bank):
    await stick("shared")
    async with browse(*APP) as page:
        await follow(page, "shared")
        assigning, retrying = await another_tab(page), await another_tab(page)
        await follow(retrying, "Retry")
        await coordinator.assign("OrderSaga", "shared", "finance", by="finance")

        await assigning.get_by_label("Owner").fill("山田\u3000太郎")
        await assigning.get_by_label("Note").fill("rang the bank\nno answer")
        await press(assigning, "Assign", "Assign?")
        await expect(assigning.get_by_role("alert")).to_contain_text("finance assigned it to finance")
        assert (await coordinator.inspect("OrderSaga", "shared")).owner == "finance"
        await press(assigning, "Assign", "Assigned to 山田")
        await follow(assigning, "Back to the saga")
        await expect(assigning.get_by_label("Owner")).to_have_value("山田\u3000太郎")
        assert "rang the bank\nno answer" in await assigning.inner_text(".timeline")

        await follow(page, "Accept")
        await press(page, "Accept", "Accepted")
        await retrying.get_by_label("Note").fill("the bank is back")
        await press(retrying, "Retry", "Already accepted by support")
        await expect(retrying.locator("main")).to_contain_text("the bank is back")
    assert bank.calls == []
    acts = [("assign", None), ("assign", "rang the bank\nno answer"), ("accept", None)]
    assert await acts_of(coordinator, "shared") == acts


async def test_of_two_acts_at_once_one_is_taken(browse, coordinator, stick, bank):
    await stick("raced")
    async with browse(*APP) as page:
        await follow(page, "raced")
        tabs = {"Retry": page, "Resolve": await another_tab(page)}
        for action, tab in tabs.items():
            await follow(tab, action)
        await asyncio.gather(*(tab.get_by_role("button", name=each).click() for each, tab in tabs.items()))
        [(taken, _)] = await acts_of(coordinator, "raced")
        refused = tabs["Resolve" if taken == "retry" else "Retry"]
        await expect(refused.get_by_role("alert")).to_contain_text("Nothing was done")
    assert bank.refunds == ([60] if taken == "retry" else [])
    assert await payments_of(coordinator, "raced") == {60: "compensated"}


async def test_a_retry_that_hangs_goes_on_in_the_background(browse, stick, bank):
    await stick("slow")
    bank.hang()
    async with browse(*APP) as page:
        await follow(page, "slow")
        await follow(page, "Retry")
        await press(page, "Retry", "The retry is still running")
        bank.come_back()
        await expect(page.locator("h1")).to_have_text("The retry worked")
    assert len(bank.calls) == 1


async def test_several_effects_are_ticked_and_settled_at_once(browse, coordinator, stick):
    await stick("many", [1, 2, 3, 4])
    async with browse(*APP) as page:
        await follow(page, "many")
        for amount in 2, 4:
            await (
                page.get_by_role("region").filter(has_text=f'"amount": {amount}').get_by_label("Tick").check()
            )
        await press(page, "Resolve the ticked", "Resolve 2 effects?")
        await press(page, "Resolve 2 effects", "Recorded as undone by hand")
    assert await payments_of(coordinator, "many") == {
        1: FAILED,
        2: "compensated",
        3: FAILED,
        4: "compensated",
    }
