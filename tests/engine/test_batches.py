"""Shared commits."""

import asyncio

import pytest

from chronicle_py.stored import batching
from chronicle_py.stored.batching import Batcher


async def test_a_crowd_behind_one_caller_is_split_so_that_the_store_and_the_loop_both_work():
    batches, first_sent, answer = [], asyncio.Event(), asyncio.Event()

    async def store(items):
        batches.append([*items])
        first_sent.set()
        await answer.wait()
        return [-item for item in items]

    batcher = Batcher(store)
    calls = [batcher.submit(0)]
    await first_sent.wait()
    calls += [batcher.submit(item) for item in range(1, 64)]
    answer.set()

    assert await asyncio.gather(*calls) == [-item for item in range(64)]
    assert batches == [[0], [*range(1, 33)], [*range(33, 64)]]


@pytest.mark.parametrize(
    ("callers", "seconds_each", "expected"), [(64, 1, [32, 32]), (64, 2, [64]), (12, 1, [12])]
)
async def test_callers_in_step_are_split_if_they_are_many_and_the_store_is_quick(
    monkeypatch, callers, seconds_each, expected
):
    sizes, elapsed = [], []
    monkeypatch.setattr(batching, "monotonic", lambda: sum(elapsed))

    async def store(items):
        sizes.append(len(items))
        elapsed.append(seconds_each * len(items))

    batcher, calls = Batcher(store), []
    await batcher.submit("first")
    for item in range(callers):
        calls.append(batcher.submit(item))
        elapsed.append(1)
    await asyncio.gather(*calls)

    assert sizes == [1, *expected]
