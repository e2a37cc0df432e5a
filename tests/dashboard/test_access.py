import pytest
from starlette.applications import Starlette
from starlette.responses import RedirectResponse
from starlette.routing import Mount

from chronicle_py import SagaCoordinator, SagaUsageError
from chronicle_py.dashboard import create_dashboard
from chronicle_py.dashboard.access import TokenAccess

RETRY = {"url": "/act?saga=OrderSaga&id=a", "data": {"action": "retry"}}
PATHS = ["/", "/sagas", "/sagas/", "/saga?saga=OrderSaga&id=a", "/style.css", "/nowhere"]


async def test_mounting_requires_an_access_check(coordinator):
    with pytest.raises(TypeError, match="authorize"):
        create_dashboard(coordinator)
    with pytest.raises(SagaUsageError, match="`authorize` must be a function"):
        create_dashboard(coordinator, authorize=None)


@pytest.mark.parametrize("verdict", [None, False, "", object()], ids=["None", "False", "empty", "an object"])
async def test_only_a_name_or_true_lets_a_request_in(coordinator, visit, stick, bank, verdict):
    async def authorize(request):
        return verdict

    await stick("a")
    client = visit(create_dashboard(coordinator, authorize=authorize))
    assert {(await client.get(path)).status_code for path in PATHS} == {401}
    assert (await client.post(**RETRY)).status_code == 401
    assert bank.refunds == []


async def test_the_access_check_may_answer_for_itself(coordinator, visit):
    client = visit(create_dashboard(coordinator, authorize=lambda request: RedirectResponse("/login")))
    assert (await client.get("/")).headers["location"] == "/login"


async def test_the_token_is_taken_from_the_address_its_cookie_or_a_bearer_header(coordinator, visit):
    access = TokenAccess("support", 8765)
    app = create_dashboard(coordinator, authorize=access)
    client = visit(app)
    for wrong in "", "wrong", "żółć", access.token[:-1]:
        refusal = await client.get("/", params={"token": wrong})
        assert (refusal.status_code, "changes at each start" in refusal.text) == (401, True)
    welcome = await client.get("/sagas", params={"token": access.token, "state": "pending"})
    assert welcome.headers["location"] == "http://ops.test/sagas?state=pending"
    assert "HttpOnly" in welcome.headers["set-cookie"]
    assert access.token not in welcome.text
    assert (await client.get("/sagas")).status_code == 200
    assert (await visit(app, {"Authorization": f"Bearer {access.token}"}).get("/")).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://behind-a-proxy.test"}, 303),
        ({"Origin": "http://ops.test"}, 303),
        ({"Sec-Fetch-Site": "cross-site", "Origin": "http://ops.test"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://ops.test:81"}, 403),
        ({"Origin": "null"}, 403),
        ({}, 403),
    ],
)
async def test_actions_are_taken_only_from_its_own_pages(coordinator, visit, stick, bank, headers, status):
    await stick("a")
    client = visit(create_dashboard(coordinator, authorize=lambda request: True), headers)
    assert (await client.post(**RETRY)).status_code == status
    assert bank.refunds == ([60] if status == 303 else [])


async def test_a_link_cannot_act(client, stick, bank):
    await stick("a")
    assert (await client.get(RETRY["url"] + "&action=retry")).status_code == 405
    assert bank.refunds == []


@pytest.mark.parametrize("has_sagas", [True, False])
async def test_a_read_only_dashboard_offers_and_takes_no_action(coordinator, url, visit, stick, has_sagas):
    await stick("a")
    async with SagaCoordinator([], store=url) as reader:
        options = {"coordinator": coordinator, "read_only": True} if has_sagas else {"coordinator": reader}
        client = visit(create_dashboard(**options, authorize=lambda request: "support"))
        page = await client.get("/saga?saga=OrderSaga&id=a")
        assert "the bank is down" in page.text
        assert 'method="post"' not in page.text
        assert (await client.post(RETRY["url"], data={"action": "assign", "owner": "x"})).status_code == 403
    assert (await coordinator.inspect("OrderSaga", "a")).acts == []


async def test_pages_may_not_be_framed_cached_or_run_scripts(client):
    headers = (await client.get("/")).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"


async def test_mounted_under_a_path_it_keeps_to_that_path(coordinator, visit, stick):
    await stick("a")
    dashboard = create_dashboard(coordinator, authorize=lambda request: "support")
    client = visit(Starlette(routes=[Mount("/ops/sagas", dashboard)]))
    page = (await client.get("/ops/sagas/saga?saga=OrderSaga&id=a")).text
    assert page.count('="/') == page.count('="/ops/sagas/') > 5
    acted = await client.post("/ops/sagas" + RETRY["url"], data=RETRY["data"])
    assert acted.headers["location"] == "/ops/sagas/outcome?saga=OrderSaga&id=a&act=1"
