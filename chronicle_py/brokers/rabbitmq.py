"""RabbitMQ, through a FastStream broker."""

import asyncio
import math
from collections import deque
from collections.abc import Iterable
from copy import copy
from typing import Any, Unpack

from chronicle_py import SagaContext, SagaCoordinator, SagaDefinitionError, outline
from chronicle_py.brokers.binding import (
    CONCURRENCY,
    REASON_HEADER,
    ROUTE_HEADER,
    Binding,
    Publisher,
    Unroutable,
)
from chronicle_py.brokers.decoding import Delivery, Naming, as_text
from chronicle_py.brokers.encoding import Destinations, destination_of, encode
from chronicle_py.brokers.extras import from_extra

with from_extra("rabbitmq"):
    from aiormq import spec
    from aiormq.abc import AbstractChannel, DeliveredMessage
    from faststream.rabbit import RabbitBroker, RabbitExchange, RabbitQueue

    from chronicle_py.brokers import amqp, amqp_fields

__all__ = ["bind", "publisher"]

_NO_ID_HEADER = "chronicle-no-id"
"""Marks the copy of a message that had no id, since aiormq gives one to all that it sends."""


def bind(
    coordinator: SagaCoordinator,
    broker: RabbitBroker,
    queue: RabbitQueue | str,
    *,
    exchange: RabbitExchange | str | None = None,
    routing_keys: Iterable[str] | None = None,
    dead_letter: str | None = None,
    concurrency: int = CONCURRENCY,
    **naming: Unpack[Naming],
) -> Binding[Any]:
    """Consume a queue. On an exchange, the keys default to the names of the types that the sagas take."""
    if exchange is None and routing_keys is not None:
        raise SagaDefinitionError("routing_keys need an exchange")
    if isinstance(routing_keys, str):
        routing_keys = [routing_keys]
    if routing_keys is None and isinstance(queue, RabbitQueue) and queue.routing_key:
        routing_keys = [queue.routing_key]
    keys = _names_taken(coordinator, naming) if routing_keys is None else [*routing_keys]
    return _RabbitBinding(coordinator, broker, queue, exchange, keys, dead_letter, concurrency, naming)


def publisher(
    broker: RabbitBroker, to: Destinations = "{type}", *, exchange: RabbitExchange | str = ""
) -> Publisher:
    """Send the outbox. `to` gives the routing key, which with no exchange is the name of a queue."""
    sender = amqp.Sender(broker)

    async def publish(message: Any, context: SagaContext) -> None:
        body, headers = encode(message, context)
        properties = spec.Basic.Properties(
            content_type=headers.pop("content-type"),
            message_id=headers.pop("message_id", None),
            message_type=headers["type"],
            headers=dict(headers),
        )
        await sender.send(_name(exchange), destination_of(message, to), body, properties)

    return publish


class _RabbitBinding(Binding[DeliveredMessage]):
    def __init__(
        self,
        coordinator: SagaCoordinator,
        broker: RabbitBroker,
        queue: RabbitQueue | str,
        exchange: RabbitExchange | str | None,
        keys: list[str],
        dead_letter: str | None,
        concurrency: int,
        naming: Naming,
    ) -> None:
        super().__init__(coordinator, _name(queue), concurrency, **naming)
        self._broker, self._queue, self._exchange, self._keys = broker, queue, exchange, keys
        self._dead_letter = dead_letter or f"{self._source}.dead"
        if self._dead_letter == self._source:
            raise SagaDefinitionError("dead_letter must be another queue than the one consumed")
        amqp_fields.read_leniently()
        self._sender = amqp.Sender(broker)
        self._channel: AbstractChannel | None = None
        self._unsettled: set[int] = set()
        """The delivery tags of the present channel."""
        self._postponed = 0

    async def _open(self) -> None:
        if self._channel is not None:
            await self._channel.close()
        await amqp.declare_queue(self._broker, self._queue)
        await amqp.declare_queue(self._broker, self._dead_letter)
        channel = self._channel = await amqp.open_channel(self._broker)
        self._unsettled = set()
        if self._exchange is not None:
            await amqp.declare_exchange(self._broker, self._exchange)
            arguments = getattr(self._queue, "bind_arguments", None)
            for key in self._keys:
                await channel.queue_bind(self._source, _name(self._exchange), key, arguments=arguments)
        await channel.basic_qos(prefetch_count=self._capacity)
        channel.closing.add_done_callback(self._abandon_channel)
        await channel.basic_consume(self._source, self._on_delivery, consumer_tag="chronicle")

    async def _on_delivery(self, raw: DeliveredMessage) -> None:
        self._unsettled.add(raw.delivery_tag or 0)
        if not raw.channel.is_closed:
            self._lanes.add(raw)

    async def _receive(self) -> None:
        assert self._channel is not None
        await self._pause(0.25)
        if not self._stopping.is_set() and (self._channel.is_closed or not self._channel.consumers):  # type: ignore[attr-defined]
            raise ConnectionError("RabbitMQ closed the channel, or cancelled the consumer")

    async def _unsubscribe(self) -> None:
        if self._channel is not None:
            await self._channel.basic_cancel("chronicle")

    def _abandon_channel(self, closing: asyncio.Future[Any]) -> None:
        """Its deliveries come again, and one with no id is known again only if `process` raised."""
        if not closing.cancelled():
            closing.exception()
        self._lanes.waiting = deque(raw for raw in self._lanes.waiting if not raw.channel.is_closed)
        for task, raw in self._lanes.in_hand.items():
            if raw.channel.is_closed and _id_of(raw) is None:
                task.cancel()

    async def _close(self) -> None:
        if self._channel is not None:
            await self._channel.close()
        await self._sender.close()

    def _read(self, raw: DeliveredMessage) -> Delivery:
        properties = raw.header.properties
        return Delivery(raw.body, properties.headers, _route_of(raw), _id_of(raw), properties.message_type)

    async def _ack_all(self, finished: list[DeliveredMessage]) -> None:
        channel = self._channel
        assert channel is not None
        tags = [raw.delivery_tag or 0 for raw in finished if raw.channel is channel]
        self._unsettled.difference_update(tags)
        # One frame covers all that came before the oldest unfinished delivery.
        oldest = min(self._unsettled, default=math.inf)
        if covered := max((tag for tag in tags if tag < oldest), default=0):
            await channel.basic_ack(covered, multiple=True, wait=False)
        for tag in tags:
            if tag > oldest:
                await channel.basic_ack(tag, wait=False)

    async def _release(self, raw: DeliveredMessage) -> None:
        if (raw.header.properties.headers or {}).get("x-delivery-count"):
            # A quorum queue drops what is requeued too often; a copy starts its count afresh.
            await self._move_to_back(raw)
        else:
            await raw.channel.basic_nack(raw.delivery_tag or 0, requeue=True)
            if raw.channel is self._channel:
                self._unsettled.discard(raw.delivery_tag or 0)

    async def _postpone(self, raw: DeliveredMessage, delay: float) -> None:
        self._postponed += 1
        try:
            # Waiting takes a slot, so it is cut short when slots run low.
            await self._pause(delay if self._postponed <= self._concurrency // 2 else min(delay, 1))
        finally:
            self._postponed -= 1
        await self._move_to_back(raw)

    async def _move_to_back(self, raw: DeliveredMessage) -> None:
        if not raw.channel.is_closed:
            await self._copy(raw, self._source, {})
            self._ack(raw)

    async def _copy_to_dead_letters(self, raw: DeliveredMessage, reason: str) -> None:
        try:
            await self._copy(raw, self._dead_letter, {REASON_HEADER: reason})
        except Unroutable:
            await amqp.declare_queue(self._broker, self._dead_letter)
            raise

    async def _copy(self, raw: DeliveredMessage, queue: str, added: dict[str, Any]) -> None:
        properties = copy(raw.header.properties)
        headers = {**amqp_fields.writable(properties.headers or {}), ROUTE_HEADER: _route_of(raw), **added}
        if _id_of(raw) is None:
            headers[_NO_ID_HEADER] = True
        # These would route the copy elsewhere, age it, have it expire, or have it refused.
        properties.headers = {k: v for k, v in headers.items() if k not in ("CC", "x-delivery-count")}
        properties.expiration = properties.user_id = None
        await self._sender.send("", queue, raw.body, properties)


def _name(given: RabbitQueue | RabbitExchange | str) -> str:
    return given if isinstance(given, str) else given.name


def _id_of(raw: DeliveredMessage) -> str | None:
    properties = raw.header.properties
    if not properties.message_id or _NO_ID_HEADER in (properties.headers or ()):
        return None
    return as_text(properties.message_id)


def _route_of(raw: DeliveredMessage) -> str:
    return as_text((raw.header.properties.headers or {}).get(ROUTE_HEADER) or raw.routing_key or "")


def _names_taken(coordinator: SagaCoordinator, naming: Naming) -> list[str]:
    """Not the types that are only published: bound here, they would count as routed though nobody acts."""
    taken: list[type] = []
    for saga in coordinator.sagas.values():
        for handler in outline(saga):
            taken.append(handler.message_type)
            if handler.undo is not None:
                taken += handler.undo.confirmed_by + handler.undo.failed_by
    named = {**coordinator.message_types, **naming.get("types", {})}
    return [name for name, each in named.items() if issubclass(each, tuple(taken))]
