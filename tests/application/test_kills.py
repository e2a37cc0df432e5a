"""A real process is killed after each of its writes in turn. Nothing is lost, or handled twice."""

import itertools
from collections import defaultdict
from pathlib import Path

import pytest

from chronicle_py import SagaContext, SagaCoordinator, Step, handles
from tests.application.accounts import (
    Account,
    Asks,
    Charged,
    Noted,
    Opened,
    linked,
    pass_time,
    placeholders,
    stored_mail,
    texts,
    with_id,
)
from tests.engine.processes import KILLED, die
from tests.engine.tapping import WRITES, tapped
from tests.servers import make_store


class Tallied(Asks):
    account: str
    steps: int = 0


class Tally(Step[None], Asks): ...


class PureAccount(Account):
    name = "Account"

    @handles(pure=True)
    async def tally(self, message: Tallied) -> None:
        self.data.texts.append(message.text)
        for value in message.associate:
            self.associate("card", value)
        for number in range(message.steps):
            await self.run(Tally(text=f"step {number}"))

    @handles
    async def step(self, step: Tally, context: SagaContext) -> None:
        await self.world.call(self.id, step.text, context.effect_key)


class FileWorld:
    """No crash rolls it back."""

    def __init__(self, path: Path):
        self.path = path
        path.touch()

    async def call(self, saga_id, text, key):
        with self.path.open("a") as file:
            print(saga_id, text, key, sep="\t", file=file)

    def keys_used(self):
        keys = defaultdict(set)
        for saga_id, text, key in (line.split("\t") for line in self.path.read_text().splitlines()):
            keys[saga_id, text].add(key)
        return keys


def submits(a, b):
    messages = Opened(account=a), Noted(account=a, text="1"), Noted(account=a, text="2")
    return [("submit", each) for each in messages], {a: ["opened", "1", "2"]}


def lone_submit(a, b):
    return [("submit", Opened(account=a))], {a: ["opened"]}


def early_message(a, b, how="process"):
    calls = [(how, Charged(card=a, text="1")), ("process", Opened(account=a, associate=[a]))]
    return calls, {a: ["opened", "1"]}


def early_submit(a, b):
    return early_message(a, b, "submit")


def fan_out(a, b, how="process"):
    calls = [("process", Opened(account=each, associate=[a])) for each in (a, b)]
    return [*calls, (how, Charged(card=a, text="1"))], {a: ["opened", "1"], b: ["opened", "1"]}


def submitted_fan_out(a, b):
    return fan_out(a, b, "submit")


def pure_handlers(a, b):
    first, second = Tallied(account=a, text="1", associate=[a]), Tallied(account=a, text="2", steps=2)
    calls = [("process", each) for each in (Opened(account=a), first, second, Charged(card=a, text="3"))]
    return calls, {a: ["opened", "1", "2", "3"]}


def coordinator_on(store, world, **options):
    return SagaCoordinator(
        [PureAccount], store=store, factory=lambda saga: saga(world), worker=False, **options
    )


async def give(coordinator, world, calls, run):
    """As a broker would, it gives again each message that was not acknowledged."""
    for number, (how, message) in enumerate(calls):
        if (run, f"acknowledged {number}") not in world.keys_used():
            await getattr(coordinator, how)(message, with_id(str(number)))
            await world.call(run, f"acknowledged {number}", "")
            if how == "submit" and isinstance(message, Charged):
                await coordinator.run_due()


async def die_after_write(count, spec, world, calls):
    writes = itertools.count(1)

    async def tap(operation, call):
        answer = await call()
        if operation in WRITES and next(writes) == count:
            die()
        return answer

    async with coordinator_on(tapped(make_store(spec), tap), world) as coordinator:
        await give(coordinator, world, calls, str(count))
        await coordinator.run_due()


@pytest.mark.parametrize(
    "story", [submits, lone_submit, early_message, early_submit, fan_out, submitted_fan_out, pure_handlers]
)
async def test_a_kill_after_any_write(story, durable_spec, children, clock, tmp_path):
    world = FileWorld(tmp_path / "world")
    async with coordinator_on(make_store(durable_spec), world, clock=clock) as survivor:
        for count in itertools.count(1):
            calls, expected = story(f"a{count}", f"b{count}")
            code = await children.run(die_after_write, count, durable_spec, world, calls)
            assert code in (KILLED, 0)

            clock.advance(minutes=3)
            await give(survivor, world, calls, str(count))
            await pass_time(survivor, clock, minutes=1)

            assert {each: await texts(survivor, each) for each in expected} == expected, count
            assert await stored_mail(survivor) == [], count
            if any(message.associate for _, message in calls):
                assert await linked(survivor, f"a{count}") == sorted(expected)
            assert await survivor.find(state="unstarted") == [], count
            if code == 0:
                break
        await survivor.purge(older_than=0)
        assert await placeholders(survivor) == []
    assert count > 3
    assert sum(text.startswith("step") for _, text in world.keys_used()) == 2 * count * (
        story is pure_handlers
    )
    assert {len(keys) for keys in world.keys_used().values()} == {1}
