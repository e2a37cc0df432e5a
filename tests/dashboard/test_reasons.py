"""Every way out that a case names is on its card, and leads through its confirmation to an outcome."""

import asyncio
import html
import re

import pytest

from chronicle_py import handles
from chronicle_py.dashboard import create_dashboard
from tests.operations.cases import open_case
from tests.operations.rig import Rig
from tests.operations.shop import Charge, Message, Order, Placed
from tests.operations.test_ways_out import WAYS_OUT
from tests.operations.world import World
from tests.support import eventually


@pytest.fixture
async def rig(tmp_path, clock):
    async with Rig("memory://", World(tmp_path / "ledger"), clock) as rig:
        yield rig


@pytest.fixture
def act(visit):
    async def through_the_pages(app, action):
        """Returns the headline of the page that it ends on, or None if the act was refused."""
        client = visit(create_dashboard(app, authorize=lambda request: "support"))
        [saga] = re.findall(r'<a class="id" href="(.*?)"', (await client.get("/sagas?attention=1")).text)
        card = (await client.get(html.unescape(saga))).text.partition('class="card attention"')[2]
        [link] = re.findall(f'href="([^"]*action={action}[^"]*)"', card.partition("</section>")[0])
        form = (await client.get(html.unescape(link))).text.partition('<form class="act"')[2]
        fields = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w*)"', form))
        address = html.unescape(re.search('action="(.*?)"', form)[1])
        fields |= {"action": action, "reason": "given up"}
        page = await client.post(address, data=fields, follow_redirects=True)
        return re.search("<h1>(.*?)</h1>", page.text)[1] if page.url.path == "/outcome" else None

    return through_the_pages


@pytest.mark.parametrize(("reason", "action"), [(each, way) for each in WAYS_OUT for way in WAYS_OUT[each]])
async def test_each_way_out_is_taken_from_its_card(rig, act, reason, action):
    app = (await open_case(rig, reason)).app
    headline = await act(app, action)
    acts = [(each.action, each.by) for each in (await app.view()).acts]
    if (reason, action) == ("late_message", "retry"):  # Until a deploy gives the undo `late=`.
        assert (headline, acts) == (None, [])
    else:
        assert acts == [(action, "support")]
        assert (headline == "The retry failed") is ((reason, action) == ("steps_changed", "retry"))


async def test_an_overdue_call_is_rejected_without_waiting_for_it(rig, act, monkeypatch):
    monkeypatch.setattr("chronicle_py.dashboard.acts.GLANCE", 0.05)
    monkeypatch.setattr("chronicle_py.dashboard.acts.GLANCES", 1000)
    app, gate = await rig.start(Order, lease=3600), rig.world.hold("p1")
    charging = asyncio.create_task(app.send(Placed(), Charge()))
    await gate.reached.wait()
    await app.after(minutes=16)
    await eventually(lambda: app.find(reason="overdue"))
    assert await act(app, "reject") == "The rejection is recorded"
    gate.opened.set()
    await charging
    await eventually(lambda: app.find(state="rejected"))
    assert rig.world.standing == []


class Disputed(Message):
    charge_id: str


class Disputes(Order):
    @handles(associated_by="charge_id")
    async def disputed(self, message: Disputed) -> None: ...


async def test_a_message_that_found_no_saga_is_set_aside(rig, act):
    app = await rig.start(Disputes)
    await app.send(Disputed(charge_id="unknown"))
    await app.after(days=8)
    assert await act(app, "accept") == "Accepted as it is"
    assert await app.find(needs_attention=True) == []
