"""Where a started coordinator is wired together, and taken apart."""

import asyncio
from functools import partial
from typing import Any

from chronicle_py.context import SagaContext
from chronicle_py.observer import Observer, installed_observer
from chronicle_py.operations.reading import summary_of
from chronicle_py.pipeline import attending, flow
from chronicle_py.pipeline.post import Post
from chronicle_py.provider.store import SagaStore
from chronicle_py.runtime import keeper
from chronicle_py.runtime.alerts import Alerts
from chronicle_py.runtime.engine import Engine, Settings
from chronicle_py.runtime.sender import Senders
from chronicle_py.runtime.sweeper import Faults
from chronicle_py.runtime.worker import Worker
from chronicle_py.stored import index_key
from chronicle_py.stored.storage import Storage, guarded

_STOPPING: set[asyncio.Future[None]] = set()


class Running:
    def __init__(self, engine: Engine, worker: bool) -> None:
        settings = engine.settings
        self.engine = engine
        self.works = worker and bool(settings.catalog.definitions)
        self.faults = Faults()
        self.post = Post(engine, self.faults, self.works)
        senders = Senders(engine, settings.publisher or self._publish_here)
        self.worker = Worker(engine, senders, partial(attending.attend, self.post), self.faults, self.works)
        self.alerts = (
            Alerts(engine, partial(summary_of, engine), self.faults) if settings.on_attention else None
        )
        engine.claim_outbox, engine.take_deferred = senders.claim, self.worker.take_deferred
        engine.spawn(keeper.keep_leases(engine), daemon=True)
        loops = [self.worker.run, self.worker.sweeper.keep_sweeping_fully, self.post.run]
        if self.alerts is not None:
            loops += self.alerts.run, self.alerts.sweeper.keep_sweeping_fully
        self.loops = [engine.spawn(loop(), daemon=True) for loop in loops] if self.works else []
        """The worker's. They end only when the coordinator stops."""

    async def run_due(self) -> None:
        """Sweep until nothing is due and nothing is running."""
        engine = self.engine
        while True:
            before, self.faults.latest = self.worker.writes + self.post.delivered, None
            keeper.flag_overdue(engine)
            was_busy = bool(engine.tasks)
            await self.post.sweep()
            await self.worker.sweep()
            if self.alerts is not None:
                await self.alerts.sweeper.sweep_fully()
            await engine.idle()
            if self.faults.latest is not None:
                raise self.faults.latest
            if self.worker.writes + self.post.delivered == before and not was_busy:
                return

    async def stop(self, grace: float) -> None:
        for loop in self.loops:
            loop.cancel()
        self.worker.close()
        # In its own task, so that the store is closed even if the caller is being cancelled.
        stopping = asyncio.ensure_future(keeper.stop(self.engine, grace))
        _STOPPING.add(stopping)
        stopping.add_done_callback(_STOPPING.discard)
        await asyncio.shield(stopping)

    async def _publish_here(self, message: Any, context: SagaContext) -> None:
        await flow.process(self.engine, message, context)


async def start(
    settings: Settings, store: SagaStore, observer: Observer | None, worker: bool, create: bool
) -> Running:
    observer = observer or installed_observer()
    await guarded(store.open(create=create))
    engine = Engine(settings, Storage(store, settings.cipher), observer)
    if settings.cipher is not None:
        try:
            engine.index_key = await index_key.load(engine.storage, settings.cipher, may_write=create)
        except BaseException:
            await engine.storage.close()
            raise
    return Running(engine, worker)
