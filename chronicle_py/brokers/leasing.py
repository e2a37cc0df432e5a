"""The consumer of a broker that takes back what it hears nothing about."""

import asyncio
from abc import abstractmethod
from datetime import timedelta
from typing import Unpack

from chronicle_py import SagaCoordinator, SagaDefinitionError
from chronicle_py.brokers.binding import Binding, seconds
from chronicle_py.brokers.decoding import IntakeOptions, Source
from chronicle_py.brokers.lines import Raw
from chronicle_py.brokers.tasks import spawn


class LeasingBinding(Binding[Raw]):
    """Renews its hold on its deliveries, which the broker redelivers after a silence of `ack_wait`."""

    def __init__(
        self,
        coordinator: SagaCoordinator,
        source: Source,
        concurrency: int,
        ack_wait: float | timedelta,
        **options: Unpack[IntakeOptions],
    ) -> None:
        super().__init__(coordinator, source, concurrency, **options)
        self._ack_wait = seconds(ack_wait)
        if not self._ack_wait >= 0.1:
            raise SagaDefinitionError(f"ack_wait must be at least 0.1 seconds, not {ack_wait!r}")
        self._renewing: asyncio.Task[None] | None = None

    async def start(self) -> None:
        await super().start()
        self._renewing = spawn(self._keep_renewing())

    async def stop(self, *, grace: float | timedelta = 5) -> None:
        renewing, self._renewing = self._renewing, None
        try:
            await super().stop(grace=grace)
        finally:
            if renewing is not None:
                renewing.cancel()
                await asyncio.wait([renewing])

    @abstractmethod
    async def _renew(self, held: list[Raw]) -> None: ...

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(self._ack_wait / 4)
            if held := self._lanes.held():
                await self._quietly(self._renew(held))
