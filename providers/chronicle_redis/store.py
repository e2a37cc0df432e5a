"""The Redis store and its two halves."""

from collections.abc import Sequence
from operator import itemgetter
from secrets import token_hex

from redis.asyncio import Redis, RedisCluster

from chronicle_py.errors import SagaUsageError
from chronicle_py.provider import (
    AtomicStore,
    Half,
    LogEntry,
    LogRange,
    Query,
    StateRecord,
    Stream,
    Write,
    take_flag,
    take_namespace,
    take_option,
)
from chronicle_redis import layout, scripts
from chronicle_redis.connection import Call, RedisConnection, ServerFull
from chronicle_redis.layout import Shard
from chronicle_redis.search import find_places

MAX_SHARDS = 1024
STORED = ord("1")
ROOM_FOR_A_TOMBSTONE = 64


class RedisRepository(Half[RedisConnection]):
    async def read(self, keys: Sequence[tuple[str, str]], /) -> Sequence[StateRecord | None]:
        def prepare(shard: Shard, keys: Sequence[tuple[str, str]]) -> Call:
            return [shard.state(*key) for key in keys], []

        values = list(await self.connection.spread(scripts.READ, keys, tuple, prepare))
        while 0 in values:
            left = [index for index, value in enumerate(values) if value == 0]
            more = await self.connection.spread(scripts.READ, [keys[i] for i in left], tuple, prepare)
            for index, value in zip(left, more, strict=True):
                values[index] = value
        return [value and layout.unpack_record(*key, value) for key, value in zip(keys, values, strict=True)]

    async def write(self, writes: Sequence[Write], /) -> Sequence[bool]:
        try:
            return await self._write(scripts.WRITE, writes)
        except ServerFull:
            # A purge is how room is made, so its writes get through, even beside others that can't.
            if purging := list(filter(_takes_no_room, writes)):
                answers = await self._write(scripts.WRITE_WHEN_FULL, purging)
                if len(purging) == len(writes):
                    return answers
            raise

    async def _write(self, script: scripts.Script, writes: Sequence[Write]) -> list[bool]:
        answers = await self.connection.spread(script, writes, itemgetter(0), self._prepare_writes)
        return [answer == STORED for answer in answers]

    def _prepare_writes(self, shard: Shard, writes: Sequence[Write]) -> Call:
        keys, args = _start_write(shard, len(writes))
        for record, previous, _ in writes:
            keys.append(shard.state(record.saga, record.saga_id))
            args.append(layout.pack_write(record, previous))
        for number, write in enumerate(writes, 1):
            for entry in write.entries:
                keys.append(shard.log(entry.stream))
                args.append(layout.pack_entry(entry, number))
        if self.connection.may_resend:
            # Without it, a write that landed and was then overwritten would be re-sent, and seem to conflict.
            keys.append(shard.prefix + b"receipt:" + token_hex(12).encode())
        return keys, args

    async def find(self, query: Query, /) -> Sequence[StateRecord]:
        found: dict[tuple[str, str], StateRecord] = {}
        page = query
        while page.limit > 0 and (places := await find_places(self.connection, page)):
            records = await self.read([place[1:] for place in places])
            for place, record in zip(places, records, strict=True):
                # A record may have changed since its index was read.
                if record and _is_at(record, place, query):
                    found.setdefault(place[1:], record)
            if len(places) < page.limit:
                break
            page = query._replace(after=places[-1], limit=query.limit - len(found))
        return list(found.values())

    async def names(self) -> Sequence[str]:
        calls: list[Call] = [([shard.names], []) for shard in self.connection.shards]
        replies = await self.connection.run(scripts.NAMES, calls)
        return sorted({layout.unpack_name(name) for names in replies for name in names})

    async def delete(self, records: Sequence[StateRecord], /) -> None:
        def prepare(shard: Shard, records: Sequence[StateRecord]) -> Call:
            keys, args = _start_write(shard, len(records))
            keys += [shard.state(record.saga, record.saga_id) for record in records]
            return keys, [*args, *map(layout.pack_deletion, records)]

        await self.connection.spread(scripts.WRITE, records, tuple, prepare)


class RedisLog(Half[RedisConnection]):
    async def append(self, entries: Sequence[LogEntry], /) -> None:
        def prepare(shard: Shard, entries: Sequence[LogEntry]) -> Call:
            keys, args = _start_write(shard, 0)
            keys += [shard.log(entry.stream) for entry in entries]
            return keys, [*args, *map(layout.pack_entry, entries)]

        await self.connection.spread(scripts.WRITE, entries, itemgetter(0), prepare)

    async def read(self, ranges: Sequence[LogRange], /) -> Sequence[Sequence[LogEntry]]:
        def prepare(shard: Shard, ranges: Sequence[LogRange]) -> Call:
            ends = [b"%d" % end for _, first, last in ranges for end in (first, last)]
            return [shard.log(span.stream) for span in ranges], ends

        found: list[list[LogEntry]] = [[] for _ in ranges]
        left = dict(enumerate(ranges))
        while left:
            replies = await self.connection.spread(scripts.READ_LOG, [*left.values()], itemgetter(0), prepare)
            asked, left = left, {}
            for (index, span), reply in zip(asked.items(), replies, strict=True):
                if reply and isinstance(reply[-1], int):
                    left[index] = span._replace(first=reply.pop())
                found[index] += (layout.unpack_entry(span.stream, entry) for entry in reply)
        return found

    async def lookup(self, keys: Sequence[tuple[Stream, str]], /) -> Sequence[int | None]:
        def prepare(shard: Shard, keys: Sequence[tuple[Stream, str]]) -> Call:
            return [shard.log(stream) for stream, _ in keys], [layout.lookup_field(key) for _, key in keys]

        positions = await self.connection.spread(scripts.LOOKUP, keys, itemgetter(0), prepare)
        return [position and int(position) for position in positions]

    async def delete(self, streams: Sequence[Stream], /) -> None:
        def prepare(shard: Shard, streams: Sequence[Stream]) -> Call:
            return [shard.log(stream) for stream in streams], []

        await self.connection.spread(scripts.DELETE_LOGS, streams, tuple, prepare)


class RedisStore(AtomicStore):
    """Sagas in Redis, by URL or on your own `redis.asyncio` client, which is left open.

    A server that can lose or evict sagas, or hides whether it can, is refused unless `allow_volatile`.
    `shards` is how many parts a new store has, and so how many primaries of a cluster it can use.
    A URL may give the three options too.
    """

    refuses_taken_keys = True

    def __init__(
        self,
        target: str | Redis | RedisCluster,
        /,
        *,
        namespace: str | None = None,
        allow_volatile: bool = False,
        shards: int | None = None,
    ) -> None:
        if not isinstance(target, str | Redis | RedisCluster):
            raise SagaUsageError(
                "RedisStore takes a URL, or a Redis or RedisCluster client from redis.asyncio, "
                f"not a {type(target).__module__}.{type(target).__name__}."
            )
        target, namespace = take_namespace(target, namespace)
        target, volatile_in_url = take_flag(target, "allow_volatile")
        target, shards_in_url = take_option(target, "shards")
        connection = RedisConnection(
            target,
            namespace,
            allow_volatile=allow_volatile or volatile_in_url,
            shards=_check_shards(shards_in_url if shards is None else str(shards)),
        )
        super().__init__(RedisRepository(connection), RedisLog(connection))
        self._write = self.repository.write

    async def commit(self, writes: Sequence[Write], /) -> Sequence[bool]:
        return await self._write(writes)


def _check_shards(shards: str | None) -> int | None:
    if shards is None:
        return None
    if not (shards.isdecimal() and 1 <= int(shards) <= MAX_SHARDS):
        raise SagaUsageError(f"shards must be a whole number from 1 to {MAX_SHARDS}, not {shards!r}.")
    return int(shards)


def _takes_no_room(write: Write) -> bool:
    """Such as a tombstone. Never a lease, under which work would be done that could not be recorded."""
    record, previous, entries = write
    if previous is None or entries or record.wake_at is not None:
        return False
    return len(record.body) <= len(previous.body) + ROOM_FOR_A_TOMBSTONE


def _start_write(shard: Shard, records: int) -> Call:
    indexes = [shard.labels, shard.wakes, shard.first_wakes, shard.names]
    return indexes, [b"%d" % records, b"%d" % (len(shard.states) + 1)]


def _is_at(record: StateRecord, place: tuple[int, str, str], query: Query) -> bool:
    selected = record.wake_at is not None if query.labels is None else record.label in query.labels
    return selected and query.place(record) == place
