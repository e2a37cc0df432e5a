"""The order in which a binding's deliveries may run, under random events."""

import random

import pytest

from chronicle_py.brokers.lines import Job, Lines

SAGAS = [("Order", "1"), ("Order", "2"), ("Order", "3"), ("Customer", "1")]
WIDEST = 2


@pytest.mark.parametrize("seed", range(40))
def test_each_saga_gets_its_messages_in_order_and_none_is_left_behind(seed):
    chance, lines = random.Random(seed), Lines(WIDEST)
    arriving = [
        Job(None, number, keys=tuple(sorted(chance.sample(SAGAS, chance.choice([1, 1, 2])))))
        for number in reversed(range(80))
    ]
    running, resting, unfinished = [], [], set()

    def start(job):
        for key in job.keys:
            assert not any(key in other.keys and other.number < job.number for other in lines.waiting)
            assert sum(key in other.keys for other in running) < WIDEST
        assert job.keys not in [other.keys for other in running]
        running.append(job)

    while arriving or running or resting:
        event = chance.choice(["arrive", "arrive", "finish", "finish", "refuse", "wake", "jump", "drop"])
        if event == "arrive" and arriving:
            unfinished.add(job := arriving.pop())
            if lines.join(job):
                start(job)
        elif event == "finish" and running:
            unfinished.remove(job := running.pop(chance.randrange(len(running))))
            lines.leave(job)
        elif event == "refuse" and running:
            resting.append(job := running.pop(chance.randrange(len(running))))
            lines.rest(job)
        elif event == "wake" and resting:
            lines.wake(resting.pop(chance.randrange(len(resting))))
        elif event in ("jump", "drop") and lines.waiting and chance.random() < 0.2:
            job = chance.choice(sorted(lines.waiting, key=lambda each: each.number))
            if event == "jump":
                lines.put_first(job)
            else:
                lines.drop(lambda each, job=job: each is job)
                unfinished.remove(job)
        while lines.called:
            start(lines.called.popleft())
    assert not unfinished and not lines.waiting
