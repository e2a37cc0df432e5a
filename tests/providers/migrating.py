"""A process of an imagined later release, whose one new step leaves a mark. It opens a store on a signal.

With `die`, it is killed in the middle of the migration.
"""

import asyncio
import os
import signal
import sys

import apsw

from chronicle_mongo import migrations as mongo
from chronicle_redis import migrations as redis
from chronicle_sqlite import migrations as sqlite
from tests.providers.helpers import opened
from tests.servers import make_store


def kill_self(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def add_steps(dies):
    async def mark(states, formats):
        await formats.update_one({"_id": "format"}, {"$addToSet": {"marks": "mark"}})
        if dies:
            kill_self()

    mongo.STEPS.append(mark)
    redis.STEPS.append("format.marks = (format.marks or 0) + 1")
    sqlite.STEPS.append("CREATE TABLE IF NOT EXISTS marks (mark); INSERT INTO marks VALUES (1)")
    if dies:
        apsw.connection_hooks.append(lambda connection: connection.create_scalar_function("die", kill_self))
        sqlite.STEPS.append("SELECT die()")


async def start(spec):
    async with opened(make_store(spec)):
        pass


if __name__ == "__main__":
    add_steps(dies=sys.argv[2:] == ["die"])
    print("ready", flush=True)
    sys.stdin.readline()
    asyncio.run(start(sys.argv[1]))
