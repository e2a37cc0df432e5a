"""Each broker behind the same few methods. They send and read with the bare driver, as a stranger would."""

import asyncio

import aio_pika
import nats
from faststream.nats import NatsBroker
from faststream.rabbit import RabbitBroker
from faststream.redis import RedisBroker
from redis.asyncio import Redis

from chronicle_py.brokers import nats as nats_binding
from chronicle_py.brokers import rabbitmq as rabbit_binding
from chronicle_py.brokers import redis as redis_binding
from tests.brokers.bus import Bus, Letter
from tests.brokers.kafka_bus import KafkaBus


class RabbitBus(Bus):
    async def __aenter__(self):
        self.client = await aio_pika.connect(self.url)
        self.channel = await self.client.channel()
        return self

    def broker(self):
        return RabbitBroker(self.url, logger=None, reconnect_interval=0.1)

    def bind(self, coordinator, broker, ack_wait=None, **options):
        return rabbit_binding.bind(coordinator, broker, self.name, **options)

    def publisher(self, broker):
        return rabbit_binding.publisher(broker, self.name)

    async def send(self, body, headers, message_id=None):
        message = aio_pika.Message(body, headers=headers, message_id=message_id, delivery_mode=2)
        await self.channel.default_exchange.publish(message, self.name)

    async def backlog(self):
        """Counts what consumers hold only once they have stopped."""
        return (await self.channel.declare_queue(self.name, passive=True)).declaration_result.message_count

    async def dead_letters(self):
        queue, found = await self.channel.declare_queue(f"{self.name}.dead", passive=True), []
        while message := await queue.get(fail=False):
            found.append(message)
        for message in found:
            await message.nack()
        return [Letter(message.body, message.headers) for message in found]


class NatsBus(Bus):
    async def __aenter__(self):
        self.client = await nats.connect(self.url, reconnect_time_wait=0.1)
        self.jetstream = self.client.jetstream()
        return self

    def broker(self):
        return NatsBroker(self.url, logger=None, reconnect_time_wait=0.1)

    def bind(self, coordinator, broker, **options):
        return nats_binding.bind(coordinator, broker, self.name, durable=self.name, **options)

    def publisher(self, broker):
        return nats_binding.publisher(broker, self.name)

    async def send(self, body, headers, message_id=None):
        headers = headers | ({"message_id": message_id} if message_id else {})
        await self.jetstream.publish(self.name, body, headers=headers or None)

    async def backlog(self):
        consumer = await self.jetstream.consumer_info(self.name, self.name)
        return consumer.num_pending + consumer.num_ack_pending

    async def dead_letters(self):
        stream = f"{self.name}-dead"
        count = (await self.jetstream.stream_info(stream)).state.messages
        found = await asyncio.gather(*(self.jetstream.get_msg(stream, at + 1) for at in range(count)))
        return [Letter(message.data or b"", message.headers) for message in found]


class RedisBus(Bus):
    async def __aenter__(self):
        self.client = Redis.from_url(self.url)
        return self

    async def __aexit__(self, *_):
        await self.client.aclose()

    def broker(self):
        return RedisBroker(self.url, logger=None)

    def bind(self, coordinator, broker, **options):
        return redis_binding.bind(coordinator, broker, self.name, group="sagas", **options)

    def publisher(self, broker):
        return redis_binding.publisher(broker, self.name)

    async def send(self, body, headers, message_id=None):
        identity = {"message_id": message_id} if message_id else {}
        await self.client.xadd(self.name, {"data": body, **headers, **identity})

    async def backlog(self):
        [group] = await self.client.xinfo_groups(self.name)
        return group["pending"] + len(await self.client.xrange(self.name, b"(" + group["last-delivered-id"]))

    async def dead_letters(self):
        entries = await self.client.xrange(f"{self.name}.dead")
        return [
            Letter(
                fields.pop(b"data", None), {k.decode(): v.decode(errors="replace") for k, v in fields.items()}
            )
            for _, fields in entries
        ]


BUSES = {"rabbitmq": RabbitBus, "nats": NatsBus, "redis": RedisBus, "kafka": KafkaBus}
