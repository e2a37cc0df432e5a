"""The pages on each store, during a store's outage, and behind a login and a proxy."""

import asyncio
import socket
from contextlib import asynccontextmanager

import httpx
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from playwright.async_api import expect

from chronicle_py.dashboard import create_dashboard
from tests.cli.shop import OrderCancelled, coordinator_for, pay
from tests.dashboard.browsing import browser_at, follow, press
from tests.servers.redis import RedisServer
from tests.support import eventually

RETRY = {"url": "/act?saga=OrderSaga&id=a", "data": {"action": "retry", "note": "ticket 7"}}


@asynccontextmanager
async def stuck_shop(store, bank, visit):
    async with coordinator_for(store, bank, worker=False) as coordinator:
        bank.go_down()
        await pay(coordinator, "a", then=OrderCancelled)
        yield visit(create_dashboard(coordinator, authorize=lambda request: "support"))


async def test_a_case_is_found_and_settled_on_each_store(store, bank, visit):
    async with stuck_shop(store, bank, visit) as client:
        for path in "/", "/sagas?attention=1", "/sagas?q=a", "/saga?saga=OrderSaga&id=a":
            assert "the bank is down" in (await client.get(path)).text
        assert "The retry failed" in (await client.post(**RETRY, follow_redirects=True)).text
        bank.come_back()
        assert "The retry worked" in (await client.post(**RETRY, follow_redirects=True)).text
        assert "Nothing needs a person" in (await client.get("/")).text
    assert bank.refunds == [60]


async def test_a_silent_or_dead_store_is_a_page_that_says_so_until_it_is_back(bank, visit, monkeypatch):
    with RedisServer() as server:
        async with stuck_shop(server.url, bank, visit) as client:
            bank.come_back()
            with monkeypatch.context() as impatient:
                impatient.setattr("chronicle_py.dashboard.app.PATIENCE", 0.2)
                for outage in server.pause, server.kill:
                    outage()
                    pages = [await client.get(path) for path in ("/", "/sagas", "/saga?saga=OrderSaga&id=a")]
                    pages.append(await client.post(**RETRY))
                    assert {(page.status_code, "t be reached" in page.text) for page in pages} == {
                        (503, True)
                    }
                    assert "ticket 7" in pages[-1].text
            server.start()

            async def overview():
                return (await client.get("/")).is_success

            await eventually(overview)
            assert "The retry worked" in (await client.post(**RETRY, follow_redirects=True)).text
    assert bank.refunds == [60]


@asynccontextmanager
async def serving(app, **options):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", **options))
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await running


def behind_a_login(coordinator):
    app = FastAPI()

    @app.get("/login")
    async def login():
        response = RedirectResponse("/internal/ops/")
        response.set_cookie("user", "on-call")
        return response

    def authorize(request):
        return request.cookies.get("user") or RedirectResponse("/internal/login")

    app.mount("/ops", create_dashboard(coordinator, authorize=authorize))
    return app


def proxy_to(upstream):
    """As nginx does by default, it strips its prefix and sends the upstream's own Host."""
    app = FastAPI()

    @app.api_route("/internal/{path:path}", methods=["GET", "POST"])
    async def forward(path: str, request: Request):
        headers = {name: value for name, value in request.headers.items() if name != "host"}
        async with httpx.AsyncClient(trust_env=False, timeout=60) as client:
            address = f"{upstream}/{path}?{request.url.query}"
            reply = await client.request(
                request.method, address, headers=headers, content=await request.body()
            )
        return Response(reply.content, reply.status_code, reply.headers)

    return app


async def test_an_act_is_taken_behind_a_login_and_a_proxy(coordinator, stick, bank):
    await stick("proxied")
    async with (
        serving(behind_a_login(coordinator), root_path="/internal") as upstream,
        serving(proxy_to(upstream)) as front,
        browser_at(f"{front}/internal/ops/") as page,
    ):
        await expect(page.locator("h1")).to_have_text("1 saga needs a person")
        await follow(page, "proxied")
        await follow(page, "Retry")
        await press(page, "Retry", "The retry worked")
    assert bank.refunds == [60]
    assert [act.by for act in (await coordinator.inspect("OrderSaga", "proxied")).acts] == ["on-call"]
