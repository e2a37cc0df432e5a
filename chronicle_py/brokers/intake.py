"""Whether a delivery is acknowledged, redelivered or dead-lettered."""

import logging
import random
import threading
from dataclasses import dataclass
from enum import StrEnum
from typing import Unpack

from chronicle_py import BlockingCoordinator, InvalidMessage, Retry, SagaCoordinator, SagaUsageError
from chronicle_py.brokers.decoding import Decoder, Delivery, Naming
from chronicle_py.brokers.extras import continuing_trace

logger = logging.getLogger("chronicle_py.brokers")

BACK_OFF = Retry(delay=0.25, max_delay=30)
_REMEMBERED = 10_000


class Action(StrEnum):
    ACK = "ack"
    REDELIVER = "redeliver"
    DEAD_LETTER = "dead_letter"


@dataclass(frozen=True, slots=True)
class Verdict:
    action: Action
    error: Exception | None = None
    delay: float = 0
    """Seconds to wait before a redelivery."""

    @property
    def reason(self) -> str:
        """Why it is not acknowledged, short enough for a header."""
        return "" if self.error is None else " ".join(str(self.error).split())[:1000]


_ACK = Verdict(Action.ACK)


class Intake:
    """Decodes a delivery, processes it, and says what to tell the broker. Only a cancellation is raised."""

    def __init__(self, coordinator: SagaCoordinator | BlockingCoordinator, **naming: Unpack[Naming]) -> None:
        self._coordinator = coordinator
        self._decode = Decoder(coordinator.message_types, **naming).decode
        self._failures: dict[int, int] = {}
        self._counting = threading.Lock()

    async def handle(self, delivery: Delivery) -> Verdict:
        if isinstance(self._coordinator, BlockingCoordinator):
            raise SagaUsageError("With a BlockingCoordinator, call `handle_blocking`")
        try:
            message, context, headers = self._decode(delivery)
            with continuing_trace(headers):
                await self._coordinator.process(message, context)
        except Exception as error:
            return self._after(error, delivery)
        return _ACK

    def handle_blocking(self, delivery: Delivery) -> Verdict:
        if not isinstance(self._coordinator, BlockingCoordinator):
            raise SagaUsageError("With a SagaCoordinator, await `handle`")
        try:
            message, context, headers = self._decode(delivery)
            with continuing_trace(headers):
                self._coordinator.process(message, context)
        except Exception as error:
            return self._after(error, delivery)
        return _ACK

    def _after(self, error: Exception, delivery: Delivery) -> Verdict:
        if isinstance(error, InvalidMessage):
            logger.warning("A message on %r is a dead letter: %s", delivery.route, error)
            return Verdict(Action.DEAD_LETTER, error)
        # Counted here, as not every broker counts deliveries.
        key = hash((delivery.message_id, bytes(delivery.body)))
        with self._counting:
            failures = self._failures[key] = self._failures.pop(key, 0) + 1
            if len(self._failures) > _REMEMBERED:
                del self._failures[next(iter(self._failures))]
        delay = BACK_OFF.pause(failures, random.uniform(0.8, 1.2))
        logger.warning("A message on %r is to be redelivered in %.1f s: %r", delivery.route, delay, error)
        return Verdict(Action.REDELIVER, error, delay)
