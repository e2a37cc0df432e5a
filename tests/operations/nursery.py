"""A process that imports everything once, and forks a child for each job that `Rig.in_child` sends it."""

import asyncio
import gc
import logging
import os
import pickle
import signal
import sys
import traceback

from chronicle_py import SagaCoordinator
from tests.operations.rig import Rig
from tests.servers import make_store


async def work(spec, world, clock, saga, messages, context, kill_after, kill):
    world.kill_after = kill_after
    async with Rig(spec, world, clock) as rig:
        app = await rig.start(saga, kill=kill)
        if messages:
            await app.send(*messages, **context)
        await app.run_due()


async def warm_up():
    """Loads what a coordinator loads when it starts, which would otherwise cost each child."""
    async with SagaCoordinator([], store="memory://"):
        pass


def serve():
    logging.disable()
    asyncio.run(warm_up())
    while sys.stdin.buffer.peek(1):
        job = pickle.load(sys.stdin.buffer)
        make_store(job[0])  # Imports the driver here, rather than in each child.
        gc.freeze()
        if (child := os.fork()) == 0:
            signal.alarm(60)
            try:
                asyncio.run(work(*job))
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
