"""Throttles that keep to the fake clock."""

from contextlib import suppress

from typing_extensions import override

from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.throttling import ThrottleShare


class _UnpacedShare(ThrottleShare):
    """With no other live process to make room for, it needs no real pause between trades."""

    @override
    async def _rest(self) -> None:
        engine, permits = self._engine, self._permits
        dead = [share.until for name, share in permits.shares.items() if name != engine.storage.writer]
        gains = [time for time in (*dead, *(ready for ready, _ in permits.cooling)) if time > engine.now()]
        if not (gains and any(self._queues)):
            await self._stirred.wait()
            return
        with suppress(TimeoutError):
            async with engine.clock.timeout((min(gains) - engine.now()) / 1000):
                await self._stirred.wait()


def unpace(engine: Engine) -> None:
    for definition in engine.settings.catalog.definitions.values():
        for method in (*definition.handlers.values(), *definition.undos.values()):
            if (throttle := method.mark.throttle) is not None:
                engine.throttles[throttle.name] = _UnpacedShare(engine, throttle)
