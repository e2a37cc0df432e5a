"""Messages that a saga schedules for itself."""

import asyncio
from datetime import timedelta

from chronicle_py import Clock, SagaContext, TransientError, compensates, handles, starts
from tests.operations.shop import Book, Cancel, Charge, Message, Order, Placed, Shipped
from tests.support import ManualClock


class Expired(Message): ...


class Remind(Message):
    text: str = ""
    after: float = 0


class SetReminder(Message):
    reminder: Remind


class Timed(Order):
    @starts
    async def reserve(self, message: Placed, context: SagaContext) -> None:
        await self.world.do("stock", context)
        self.schedule(Expired(id="the id is not used"), after=timedelta(hours=1))

    @handles
    async def charge(self, message: Charge, context: SagaContext) -> None:
        self.unschedule(Expired)
        await self.world.do(message.payment, context)

    @handles
    async def expire(self, message: Expired, context: SagaContext) -> None:
        await self.world.do(f"expiry {self.id}", context)
        self.reject("unpaid")

    @handles
    async def set_reminder(self, message: SetReminder, context: SagaContext) -> None:
        self.schedule(message.reminder, after=message.reminder.after)
        await self.world.do("set", context)

    @handles
    async def remind(self, message: Remind, context: SagaContext) -> None:
        self.data.lines.append(message.text)
        await self.world.do(f"reminder {message.text}", context)


def reminder(text, after):
    return SetReminder(reminder=Remind(text=text, after=after))


async def test_a_timer_outlives_its_coordinator_and_fires_once_at_its_time(rig, world, clock):
    first = await rig.start(Timed)
    await first.send(Placed())
    await first.stop()

    app = await rig.start(Timed)
    [timer] = (await app.after(3599)).timers
    assert (type(timer.message), timer.due_at.timestamp()) == (Expired, clock.now() + 1)
    view = await app.after(1)
    assert (view.state, str(view.error), view.timers) == ("rejected", "unpaid", [])
    await app.after(days=1)
    assert world.tried() == ["stock", "expiry 1", "undo stock"]


async def test_overdue_timers_fire_in_the_order_of_their_times(rig):
    app = await rig.start(Timed)
    await app.send(Placed(), reminder("c", 30), reminder("a", 10), reminder("b", 10))
    assert (await app.after(60)).data.lines == ["a", "b", "c"]


async def test_unschedule_cancels_the_timers_of_one_type(rig, world):
    app = await rig.start(Timed)
    await app.send(Placed(), Placed(), reminder("kept", 7200), Charge())
    assert [timer.name for timer in (await app.view()).timers] == ["Remind"]
    view = await app.after(days=1)
    assert (view.state, view.data.lines, world.tried("expiry")) == ("pending", ["kept"], [])


class Sliding(Timed):
    @handles
    async def book(self, message: Book) -> None:
        self.schedule(Expired(), after=1)
        self.unschedule(Expired)
        self.schedule(Expired(), after=7200)


async def test_unschedule_and_schedule_in_one_handler_move_a_deadline(rig):
    app = await rig.start(Sliding)
    await app.send(Placed(), Book())
    assert (await app.after(7199)).state == "pending"
    assert (await app.after(1)).state == "rejected"


async def test_timers_are_dropped_when_the_saga_ends(rig, world):
    app = await rig.start(Timed)
    await app.send(Placed(), Shipped(), Placed(id="2"), Cancel(id="2"))
    for id in "12":
        view = await app.view(id)
        assert (view.timers, view.wake_at) == ([], None)
    await app.after(days=1)
    assert world.tried("expiry") == []


async def test_an_interrupted_handler_sets_no_timer_and_timers_wait_behind_it(rig, world):
    app = await rig.start(Timed)
    await app.send(Placed(), reminder("first", 5))
    world.fail("set", TransientError(), times=2)
    await app.send(reminder("second", 0))
    view = await app.after(10)
    assert (view.data.lines, [timer.name for timer in view.timers]) == ([], ["Remind", "Expired"])
    assert (await app.after(10)).data.lines == ["first", "second"]


async def test_a_cancellation_parked_before_the_timer_fell_due_still_comes_first(rig, world):
    app = await rig.start(Timed)
    world.fail("carrier", TransientError(), times=2)
    assert (await app.send(Placed(), Book(), Charge())).outcome == "parked"
    assert ((await app.after(hours=2)).state, world.standing) == ("pending", ["carrier", "p1", "stock"])


class Paging(Timed):
    @handles
    async def remind(self, message: Remind, context: SagaContext) -> None:
        await self.world.do("page", context)
        self.data.lines.append("page")
        if len(self.data.lines) < 50:
            self.schedule(message, after=0)


async def test_a_chain_of_timers_lets_in_a_message_that_is_waiting(rig, world, clock):
    app, gate = await rig.start(Paging), world.hold("page")
    await app.send(Placed(), reminder("first", 1))
    paging = asyncio.create_task(app.after(1))
    await gate.reached.wait()
    cancelling = asyncio.create_task(app.send(Cancel()))
    await app.view()
    clock.advance(1)
    gate.opened.set()
    await asyncio.gather(paging, cancelling)
    assert len(world.calls("page")) <= 2


async def test_a_timer_whose_handler_is_interrupted_runs_again_under_its_key(rig, world):
    app = await rig.start(Timed)
    world.fail("reminder a", TransientError(), times=1, landed=True)
    await app.send(Placed(), reminder("a", 5))
    await app.after(5)
    assert (await app.after(1)).data.lines == ["a"]
    assert (len(world.calls("reminder")), len(world.applied("reminder"))) == (2, 1)


async def test_a_running_worker_fires_a_timer_that_another_process_set(rig, world):
    class Brief(Timed):
        @handles
        async def book(self, message: Book) -> None:
            self.schedule(Expired(), after=0.02)

    app = await rig.start(Brief, clock=Clock())
    await app.send(Placed(), Book())
    await rig.start(Brief, clock=Clock(), worker=True)
    assert (await app.wait(Brief, "1")).state == "rejected"
    assert world.standing == ["expiry 1"]


async def test_a_timer_racing_its_cancellation_among_workers_has_one_winner(rig, world, clock):
    behind = ManualClock()
    behind.time = clock.time
    app, workers = await rig.start(Timed, clock=behind), [await rig.start(Timed) for _ in range(3)]
    ids = [str(number) for number in range(12)]
    await asyncio.gather(*(app.send(Placed(id=id)) for id in ids))
    # The payments' process has a clock by which the timers are not quite due.
    behind.advance(3599)
    clock.advance(3600)

    async def pay(lane):
        return [await app.send(Charge(id=id, payment=f"paid {id}")) for id in lane]

    first, second, *_ = await asyncio.gather(
        pay(ids[:6]), pay(ids[6:]), *(each.run_due() for each in workers)
    )
    await workers[0].run_due()

    calls = world.tried()
    for id, result in zip(ids, first + second, strict=True):
        ending = (
            result.outcome,
            (await app.view(id)).state,
            calls.count(f"paid {id}"),
            calls.count(f"expiry {id}"),
        )
        assert ending in [("handled", "pending", 1, 0), ("ignored", "rejected", 0, 1)]


async def test_a_cancellation_that_holds_the_lock_beats_a_timer_that_falls_due(rig, world):
    app, worker = await rig.start(Timed), await rig.start(Timed)
    await app.send(Placed())
    await app.after(3599)
    gate = world.hold("p1")
    paying = asyncio.create_task(app.send(Charge()))
    await gate.reached.wait()
    await worker.after(2)
    gate.opened.set()
    await paying
    assert ((await worker.after(60)).state, world.tried("expiry")) == ("pending", [])


async def test_many_workers_fire_each_timer_once(rig, world, clock):
    workers = [await rig.start(Timed) for _ in range(3)]
    await asyncio.gather(*(workers[0].send(Placed(id=str(id))) for id in range(12)))
    clock.advance(3600)
    await asyncio.gather(*(each.run_due() for each in workers))
    assert sorted(world.tried("expiry")) == sorted(f"expiry {id}" for id in range(12))
    assert len(world.calls("undo stock")) == 12


async def test_each_timer_has_a_message_id_of_its_own_and_a_parked_message_gets_none(rig):
    app = await rig.start(Timed)
    for id in "12":
        await app.send(Book(id=id), Placed(id=id))
        await app.send(*[SetReminder(id=id, reminder=Remind(after=1))] * 2)
    await app.after(1)

    effects = [effect for id in "12" for effect in (await app.view(id)).effects]
    assert len({each.message_id for each in effects if each.name == "Remind"} - {None}) == 4
    assert [each.message_id for each in effects if each.name == "Book"] == [None, None]


async def test_an_undo_that_schedules_a_message_still_succeeds(rig):
    class Reminding(Timed):
        @compensates
        async def release(self, message: Placed) -> None:
            self.schedule(Remind(), after=60)

    assert (await (await rig.start(Reminding)).send(Placed(), Cancel())).state == "rejected"
