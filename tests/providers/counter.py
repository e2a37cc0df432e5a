"""A process that opens a store on a signal, and adds 1 to random counters in overlapping batches."""

import asyncio
import json
import random
import sys

from chronicle_py.provider import LogEntry, StateRecord, Stream, Write
from tests.servers import make_store

COUNTERS = [str(number) for number in range(30)]


async def count(store, name):
    chance, wins = random.Random(name), dict.fromkeys(COUNTERS, 0)
    await store.open()
    for turn in range(40):
        chosen, writes = chance.sample(COUNTERS, 20), []
        for counter, old in zip(chosen, await store.repository.read([("C", c) for c in chosen]), strict=True):
            total = old.since + 1 if old else 1
            record = StateRecord("C", counter, f"{name}-{turn}-{counter}", b"", "pending", total, None)
            writes.append(Write(record, old, [LogEntry(Stream("C", counter, counter), total, name.encode())]))
        for counter, stored in zip(chosen, await store.commit(writes), strict=True):
            wins[counter] += stored
    await store.close()
    return wins


if __name__ == "__main__":
    store = make_store(sys.argv[1])
    print("ready", flush=True)
    sys.stdin.readline()
    print(json.dumps(asyncio.run(count(store, sys.argv[2]))))
