"""The demo's scenes, in order."""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE
from contextlib import suppress
from itertools import accumulate

from chronicle_py import ChronicleError, SagaState
from chronicle_py.demo import child
from chronicle_py.demo.sagas import (
    ROOMS_AT_ONCE,
    DemoOrder,
    DemoTrip,
    OrderPacked,
    OrderPlaced,
    PaymentDue,
    PlanTrip,
)
from chronicle_py.demo.services import HOTEL_DESK, PAYMENTS, STOCK, UNITS, Card
from chronicle_py.demo.story import Story


async def completes(story: Story) -> None:
    order = story.begin("order", "An order completes")
    await _place_and_pay(story, order)
    await story.deliver(order, OrderPacked(order_id=order, address="Lisbon"))
    await story.wait(DemoOrder, order, SagaState.COMPLETED)


async def is_undone(story: Story) -> None:
    order = story.begin("order", "A shipment fails, and the order is undone in reverse")
    await _place_and_pay(story, order)
    await story.deliver(order, OrderPacked(order_id=order, address="Atlantis"))
    await story.wait(DemoOrder, order, SagaState.REJECTED)


async def arrives_early_and_twice(story: Story) -> None:
    order = story.begin("order", "A message comes early, and then again")
    payment = PaymentDue(order_id=order, amount=UNITS[PAYMENTS])
    await story.deliver(order, payment)
    await story.deliver(order, OrderPlaced(order_id=order, units=UNITS[STOCK]))
    await story.deliver(order, payment)
    await story.deliver(order, OrderPacked(order_id=order, address="Oslo"))
    await story.wait(DemoOrder, order, SagaState.COMPLETED)


async def survives_a_kill(story: Story) -> None:
    order = story.begin("order", "A process is killed just after its refund went through")
    await _place_and_pay(story, order)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", child.__name__, stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    assert process.stdin and process.stdout
    try:
        story.say("process", f"child {process.pid} takes OrderPacked")
        job = {"store": story.store, "ledger": story.ledger.path, "order_id": order}
        process.stdin.write(json.dumps(job).encode() + b"\n")
        answer = (await process.stdout.readline()).decode().strip()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        _, errors = await process.communicate()
        process.stdin.close()
    if answer == child.REFUNDED:
        story.say("process", f"child {process.pid} is killed before it can record the refund")
        story.say("process", f"this one takes over when the child's {child.LEASE} s lease runs out")
    elif answer == child.CANNOT_SEE:
        story.kept = False
        story.say("process", "no kill is shown: a child process can't share this store, which lives in")
        story.say("process", "this one's memory. To see it, use a store such as sqlite:///demo.db")
        await story.deliver(order, OrderPacked(order_id=order, address="Atlantis"))
    else:
        last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChronicleError(f"The demo's child process ended before its refund. {last_line}")
    await story.wait(DemoOrder, order, SagaState.REJECTED)


async def times_out(story: Story) -> None:
    order = story.begin("order", "A payment times out, after the money was taken")
    await _place_and_pay(story, order, "slow")
    await story.wait(DemoOrder, order, SagaState.REJECTED)


async def needs_an_operator(story: Story) -> None:
    order = story.begin("order", "A refund fails until an operator settles it")
    await _place_and_pay(story, order, "closed")
    await story.deliver(order, OrderPacked(order_id=order, address="Atlantis"))
    view = await story.wait(DemoOrder, order, SagaState.COMPENSATION_FAILED)
    for charge in [effect for effect in view.effects if effect.compensation_error]:
        amount = charge.result.amount
        story.say("operator", f"pays the customer back by hand, and resolves effect {charge.sequence}")
        text = f"refunded ${amount} by bank transfer"
        story.ledger.record(order, PAYMENTS, -amount, text, f"{order}/transfer", charge.effect_key)
        await story.coordinator.resolve(DemoOrder, order, charge.sequence, by="on-call", note=text)
    await story.wait(DemoOrder, order, SagaState.REJECTED)


async def undoes_a_trip(story: Story) -> None:
    trip = story.begin("trip", f"A trip's rooms are undone {ROOMS_AT_ONCE} at a time")
    await story.deliver(trip, PlanTrip(trip_id=trip, nights=6))
    await story.wait(DemoTrip, trip, SagaState.REJECTED)
    most = max(
        accumulate((line.amount for line in story.ledger.lines() if line.service == HOTEL_DESK), initial=0)
    )
    story.say("saga", f"the hotel saw at most {most} cancellations at once; the cap is {ROOMS_AT_ONCE}")
    if most > ROOMS_AT_ONCE:
        story.faults.append(f"{trip} cancelled {most} rooms at once, over its cap of {ROOMS_AT_ONCE}")


async def _place_and_pay(story: Story, order: str, card: Card = "good") -> None:
    await story.deliver(order, OrderPlaced(order_id=order, units=UNITS[STOCK]))
    await story.deliver(order, PaymentDue(order_id=order, amount=UNITS[PAYMENTS], card=card))


SCENES = [
    completes,
    is_undone,
    arrives_early_and_twice,
    survives_a_kill,
    times_out,
    needs_an_operator,
    undoes_a_trip,
]
