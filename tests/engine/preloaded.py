"""What child processes inherit: the imports, and the caches that a first saga fills."""

import asyncio
import gc
import importlib

from tests.engine.orders import Placed, Shop, World

for module in "pytest", "chronicle_sqlite", "chronicle_postgres", "chronicle_redis", "chronicle_mongo":
    importlib.import_module(module)
importlib.import_module("tests.engine.processes")


async def run_a_saga():
    async with Shop(World(), store="memory://") as shop:
        await shop.send(Placed())
        await shop.view()


asyncio.run(run_a_saga())
gc.freeze()  # Or each child's first collection would copy every page.
