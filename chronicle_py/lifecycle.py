"""Where a started coordinator is wired together, and taken apart."""

import asyncio
from functools import partial
from typing import Any

from chronicle_py.context import SagaContext
from chronicle_py.observer import Observer, installed_observer
from chronicle_py.pipeline import flow
from chronicle_py.provider.store import SagaStore
from chronicle_py.runtime.calls import call_back
from chronicle_py.runtime.engine import Engine, Publisher, Settings
from chronicle_py.runtime.outbox import start_sending
from chronicle_py.stored.storage import Storage, guarded
from chronicle_py.worker import Worker

PUBLISH_TIMEOUT = 60


class Running:
    def __init__(self, settings: Settings, store: SagaStore, observer: Observer | None, worker: bool) -> None:
        self.engine = engine = Engine(settings, Storage(store), observer)
        self.worker = Worker(engine)
        publisher = settings.publisher
        send = partial(flow.process, engine) if publisher is None else partial(_publish, engine, publisher)
        engine.send_outbox = partial(start_sending, send)
        engine.spawn(engine.keep_leases(), daemon=True)
        works = worker and bool(settings.catalog.definitions)
        self._sweeping = engine.spawn(self.worker.run(), daemon=True) if works else None

    async def stop(self, grace: float) -> None:
        if self._sweeping is not None:
            self._sweeping.cancel()
        # In its own task, so that the store is closed even if the caller is being cancelled.
        stopping = asyncio.ensure_future(self.engine.stop(grace))
        _STOPPING.add(stopping)
        stopping.add_done_callback(_STOPPING.discard)
        await asyncio.shield(stopping)


_STOPPING: set[asyncio.Future[None]] = set()


async def start(
    settings: Settings, store: SagaStore, observer: Observer | None, worker: bool, create: bool
) -> Running:
    observer = observer or installed_observer()
    await guarded(store.open(create=create))
    return Running(settings, store, observer, worker)


async def _publish(engine: Engine, publisher: Publisher, message: Any, context: SagaContext) -> None:
    # A send that hangs would otherwise hold the outbox for good, and never come to anyone's attention.
    async with engine.clock.timeout(PUBLISH_TIMEOUT):
        try:
            await call_back(engine, None, publisher, message, context)
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) is None or task.cancelling():
                raise
            raise ConnectionError("Something that the publisher awaited was cancelled") from error
