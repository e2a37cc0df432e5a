"""Log entries, one document each, and one more that maps an entry's key to its position.

All of a stream's `_id`s share a prefix, so the collection needs no other index, and every call goes to
one shard for each stream.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter
from zlib import crc32

from pymongo import DeleteMany, InsertOne

from chronicle_mongo.connection import MongoConnection
from chronicle_mongo.migrations import Document
from chronicle_mongo.repository import DUPLICATE_KEY
from chronicle_py.provider import Half, LogEntry, LogRange, Stream

POSITION_DIGITS = 19
ENTRIES_TO_A_DEADLINE = 16


class MongoLog(Half[MongoConnection]):
    async def append(self, entries: Sequence[LogEntry], /) -> None:
        requests: list[InsertOne[Document]] = []
        for stream, position, body, key in entries:
            requests.append(InsertOne({"_id": _entry_id(stream, position), "body": body, "key": key}))
            if key is not None:
                requests.append(InsertOne({"_id": _key_id(stream, key), "position": position}))
        size = sum(len(entry.body) for entry in entries)
        await self.connection.write(self.connection.log, requests, DUPLICATE_KEY, size=size)

    async def read(self, ranges: Sequence[LogRange], /) -> Sequence[Sequence[LogEntry]]:
        ends = [(_entry_id(stream, first), _entry_id(stream, last)) for stream, first, last in ranges]
        spans = [{"_id": {"$gte": first, "$lte": last}} for first, last in ends]
        with self.connection.call():
            cursor = self.connection.log.find({"$or": spans})
        found: list[Document] = []
        while cursor.alive:  # One deadline for all would never let a log of large entries through.
            with self.connection.call():
                found += await cursor.to_list(ENTRIES_TO_A_DEADLINE)
        found.sort(key=itemgetter("_id"))
        ids = [document["_id"] for document in found]
        return [
            [
                LogEntry(
                    span.stream, int(document["_id"][-POSITION_DIGITS:]), document["body"], document["key"]
                )
                for document in found[bisect_left(ids, first) : bisect_right(ids, last)]
            ]
            for span, (first, last) in zip(ranges, ends, strict=True)
        ]

    async def lookup(self, keys: Sequence[tuple[Stream, str]], /) -> Sequence[int | None]:
        ids = [_key_id(*key) for key in keys]
        with self.connection.call():
            found = await self.connection.log.find({"_id": {"$in": ids}}).to_list(None)
        positions = {document["_id"]: document["position"] for document in found}
        return [positions.get(each) for each in ids]

    async def delete(self, streams: Sequence[Stream], /) -> None:
        requests = [
            DeleteMany({"_id": {"$gte": start, "$lt": start + "~"}}) for start in map(_prefix, streams)
        ]
        await self.connection.write(self.connection.log, requests)


def _prefix(stream: Stream) -> str:
    """Lives grow with time, so one of 256 buckets comes first, or all new entries would go to one shard."""
    return f"{crc32(stream.life.encode()) & 0xFF:02x}{stream.life}/"


def _entry_id(stream: Stream, position: int) -> str:
    return f"{_prefix(stream)}{position:019d}"


def _key_id(stream: Stream, key: str) -> str:
    return f"{_prefix(stream)}k{key}"
