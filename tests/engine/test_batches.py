"""Shared commits."""

import asyncio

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
