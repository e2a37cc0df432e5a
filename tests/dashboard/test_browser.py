"""The dashboard in real Chromium, served by a real `chronicle dashboard`."""

import signal
import socket

import httpx
import psutil
import pytest
from playwright.async_api import expect

from tests.cli.driving import APP, AWKWARD, AWKWARD_AS_SHOWN, process, run_process
from tests.dashboard.browsing import address_of, follow, press


async def test_an_operator_finds_cases_and_settles_them(browse, coordinator, stick, bank):
    for amount, order in enumerate(["to-retry", "to-resolve", "to-accept"], 1):
        await stick(order, amount)
    async with browse(*APP) as page:
        await expect(page.locator("h1")).to_have_text("3 sagas need a person")
        assert "token" not in page.url
        await page.get_by_role("link", name="to-retry").first.click()
        await page.get_by_label("Owner").fill("payments")
        await page.get_by_label("Owner").press("Enter")
        await expect(page.locator(".timeline")).to_contain_text("support assigned it to payments")
        for order, button in ("to-retry", "Retry"), ("to-resolve", "Resolve"), ("to-accept", "Accept"):
            await page.get_by_label("Saga id").fill(order)
            await page.get_by_label("Saga id").press("Enter")
            await page.get_by_role("link", name=order).click()
            await follow(page, button)
            await page.get_by_label("Note").fill("ticket 7")
            await page.get_by_label("Note").press("Enter")  # Must press no button.
            await press(page, button, {"Retry": "worked", "Resolve": "by hand", "Accept": "Accepted"}[button])
            await follow(page, "Back to the saga")
            await expect(page.locator("h1")).to_have_text(f"{order} rejected")
        await page.get_by_role("link", name="Overview").click()
        await expect(page.locator("h1")).to_have_text("Nothing needs a person")
    assert bank.refunds == [1]
    accepted = await coordinator.inspect("OrderSaga", "to-accept")
    assert accepted.effects[1].compensation == "accepted_residual_effect"
    assert [(act.action, act.by, act.note) for act in accepted.acts] == [("accept", "support", "ticket 7")]


async def test_awkward_text_stays_text_and_fits_a_phone(browse, coordinator, stick, bank):
    order = AWKWARD + "w" * 200
    await stick(order, why=AWKWARD, comment=AWKWARD)
    await coordinator.assign("OrderSaga", order, AWKWARD, by=AWKWARD, note=AWKWARD)
    async with browse(*APP) as page:
        await page.set_viewport_size({"width": 360, "height": 700})
        for link, title in ("Overview", "1 saga"), ("Sagas", "Sagas"), (AWKWARD_AS_SHOWN, AWKWARD_AS_SHOWN):
            await page.get_by_role("link", name=link).first.click()
            await expect(page.locator("h1")).to_contain_text(title)
            await page.wait_for_load_state()
            assert AWKWARD_AS_SHOWN in await page.inner_text("main")
            assert await page.locator("b", has_text="x").count() == 0
            assert await page.evaluate("document.documentElement.scrollWidth") == 360
        await follow(page, "Retry")
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
        await press(page, "Retry", "The retry worked")
        await expect(page.locator("main .badge")).to_have_text("rejected")
        await page.context.clear_cookies()
        await page.reload()
        await expect(page.locator("body")).to_contain_text("The token changes at each start")
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
    assert bank.refunds == [60]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
async def test_the_command_serves_loopback_alone_wants_its_token_and_stops_cleanly(coordinator, url, stop):
    with process("dashboard", "--port", "0", "--store", url) as dashboard:
        address = address_of(dashboard)
        connections = psutil.Process(dashboard.pid).net_connections()
        assert [each.laddr.ip for each in connections if each.status == "LISTEN"] == ["127.0.0.1"]
        async with httpx.AsyncClient(trust_env=False, timeout=30) as client:
            assert (await client.get(address.partition("?")[0])).status_code == 401
            assert "read-only" in (await client.get(address, follow_redirects=True)).text
        dashboard.send_signal(stop)
        _, logged = dashboard.communicate(timeout=60)
    assert (dashboard.returncode, logged) == (0, "It is read-only. To act on sagas from it, pass --app.\n")


async def test_a_port_that_is_taken_is_named(coordinator, url):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert (
            f":{port}: Address already in use"
            in run_process("dashboard", "--port", str(port), "--store", url).refusal
        )


async def test_filters_agree_with_the_rows_after_back(browse, stick):
    await stick("a")
    async with browse(*APP) as page:
        await follow(page, "Sagas")
        await page.get_by_label("State").select_option("completed")
        await page.get_by_role("button", name="Filter").click()
        await expect(page.locator("main")).to_contain_text("No sagas match")
        await page.go_back()
        await expect(page.locator("tbody tr")).to_have_count(1)
        await expect(page.get_by_label("State")).to_have_value("")
