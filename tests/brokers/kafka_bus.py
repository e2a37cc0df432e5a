"""Kafka behind the methods of the other buses."""

import asyncio
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.consumer.group_coordinator import GroupCoordinator
from aiokafka.errors import IncompatibleBrokerVersion
from faststream.kafka import KafkaBroker

from chronicle_py.brokers import kafka as kafka_binding
from tests.brokers.bus import Bus, Letter
from tests.servers.kafka import REAL

_assign = GroupCoordinator._perform_assignment


async def _assign_after_the_others_have_asked(leader, response):
    """Unlike Kafka, the mock refuses a member that asks for its partitions after the leader has answered."""
    if len(response.members) > 1:
        await asyncio.sleep(0.2)
    return await _assign(leader, response)


if not REAL:
    GroupCoordinator._perform_assignment = _assign_after_the_others_have_asked


class KafkaBus(Bus):
    """It sends to one partition, so that messages have one order, as in a queue. None spreads them by key."""

    partition = 0
    PARTITIONS = 4

    async def __aenter__(self):
        self.client = AIOKafkaProducer(bootstrap_servers=self.url, enable_idempotence=True)
        self.reader = AIOKafkaConsumer(bootstrap_servers=self.url)
        self.admin = AIOKafkaAdminClient(bootstrap_servers=self.url)
        await asyncio.gather(self.client.start(), self.reader.start(), self.admin.start())
        topics = self.name, f"{self.name}.dead"
        if self.url == REAL:
            with suppress(IncompatibleBrokerVersion):  # Then it has to make them on demand.
                await self.admin.create_topics([NewTopic(each, self.PARTITIONS, 1) for each in topics])
        for topic in topics:
            assert len(await self.client.partitions_for(topic)) == self.PARTITIONS
        return self

    async def __aexit__(self, *_):
        await asyncio.gather(self.client.stop(), self.reader.stop(), self.admin.close())

    def broker(self, **options):
        return KafkaBroker(self.url.split(","), logger=None, **options)

    @property
    def session_timeout(self):
        """The least that a broker allows. The mock makes each rebalance last all but a second of it."""
        return 6 if self.url == REAL else 2

    def bind(self, coordinator, broker, ack_wait=None, **options):
        options = {"group": self.name, "session_timeout": self.session_timeout} | options
        return kafka_binding.bind(coordinator, broker, self.name, **options)

    def publisher(self, broker):
        return kafka_binding.publisher(broker, self.name)

    async def declare(self, coordinator):
        """A new group reads from the beginning."""

    async def send_model(self, message, message_id=None):
        body, headers = message.model_dump_json().encode(), {"type": type(message).__name__}
        await self.send(body, headers, message_id, str(message.order_id).encode())

    async def send(self, body, headers, message_id=None, key=None):
        headers = headers | ({"message_id": message_id} if message_id else {})
        pairs = [(name, value.encode()) for name, value in headers.items()]
        await self.client.send_and_wait(self.name, body, key, self.partition, headers=pairs)

    def partitions(self, topic=None):
        return [TopicPartition(topic or self.name, number) for number in range(self.PARTITIONS)]

    async def committed(self):
        """Each partition's offset and note."""
        found = await self.admin.list_consumer_group_offsets(self.name, partitions=self.partitions())
        return [found[each] for each in self.partitions()]

    async def backlog(self):
        """The messages from each committed offset on, less those that its note gives as finished."""
        count = sum((await self.reader.end_offsets(self.partitions())).values())
        for offset, note in await self.committed():
            spans = (span.split("-") for span in (note or "").split()[2:])
            count -= max(offset, 0) + sum(int(end) - int(start) for start, end in spans)
        return count

    async def records(self, topic=None):
        """In the order in which they were sent."""
        partitions, found = self.partitions(topic), []
        async with AIOKafkaConsumer(bootstrap_servers=self.url, auto_offset_reset="earliest") as reader:
            reader.assign(partitions)
            count = sum((await reader.end_offsets(partitions)).values())
            while len(found) < count:
                found.append(await reader.getone())
        return sorted(found, key=lambda record: (record.timestamp, record.offset))

    async def dead_letters(self):
        letters = [
            Letter(record.value, {name: value.decode(errors="replace") for name, value in record.headers})
            for record in await self.records(f"{self.name}.dead")
        ]
        return sorted(letters, key=lambda letter: int(letter.headers["chronicle-id"].split("/")[2]))
