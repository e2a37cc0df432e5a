r"""How records, entries and indexes lie in Redis; the scripts read the same layout.

A store is a fixed number of shards. A shard's keys share a hash tag, so that one script can change
a record, its log and its indexes together in a cluster. After the shard's prefix come:

    state:NAME+ID  string  version, label, since, wake_at and body
    log:LIFE       hash    position -> lookup field and body; lookup field -> position
    labels         zset    label \xff NAME+SINCE+ID, in byte order
    wakes          zset    NAME+WAKE_AT+ID, in byte order
    first-wakes    zset    NAME, scored by its earliest wake_at
    names          set     NAME

NAME is a saga's name after its length, times have 14 digits, and \xff, which no text holds, parts fields.
"""

from functools import lru_cache
from itertools import count
from urllib.parse import quote
from zlib import crc32

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from chronicle_py.provider import LogEntry, StateRecord, Stream

TIME_DIGITS = 14
SEPARATOR = b"\xff"


class Shard:
    def __init__(self, prefix: bytes) -> None:
        self.prefix = prefix
        self.states = prefix + b"state:"
        self.labels = prefix + b"labels"
        self.wakes = prefix + b"wakes"
        self.first_wakes = prefix + b"first-wakes"
        self.names = prefix + b"names"

    def state(self, saga: str, saga_id: str) -> bytes:
        return self.states + pack_name(saga) + saga_id.encode()

    def log(self, stream: Stream) -> bytes:
        return self.prefix + b"log:" + stream.life.encode()


def namespace_prefix(namespace: str) -> str:
    return f"chronicle:{quote(namespace, safe='')}:"


def make_shards(namespace: str, total: int) -> list[Shard]:
    """Shards whose slots lie evenly apart, so that nodes with equal slot ranges get equal shares."""
    tags: dict[int, int] = {}
    for tag in count():
        tags.setdefault(key_slot(b"%d" % tag) * total // REDIS_CLUSTER_HASH_SLOTS, tag)
        if len(tags) == total:
            break
    return [Shard(f"{namespace_prefix(namespace)}{{{tags[number]}}}:".encode()) for number in range(total)]


def shard_number(saga: str, saga_id: str, total: int) -> int:
    return crc32((saga + saga_id).encode()) % total


@lru_cache(maxsize=4096)
def pack_name(saga: str) -> bytes:
    name = saga.encode()
    return b"%d:%b" % (len(name), name)


def unpack_name(name: bytes) -> str:
    return name.partition(b":")[2].decode()


def pack_time(time: int) -> bytes:
    return b"%014d" % time


def pack_write(record: StateRecord, previous: StateRecord | None) -> bytes:
    """The version that must be stored, then the value to store."""
    _, _, version, body, label, since, wake_at = record
    return b"%b\xff%b\xff%b\xff%014d\xff%b\xff%b" % (
        previous.version.encode() if previous else b"",
        version.encode(),
        label.encode(),
        since,
        b"" if wake_at is None else pack_time(wake_at),
        body,
    )


def pack_deletion(record: StateRecord) -> bytes:
    return record.version.encode() + SEPARATOR


def unpack_record(saga: str, saga_id: str, value: bytes) -> StateRecord:
    version, label, since, wake_at, body = value.split(SEPARATOR, 4)
    return StateRecord(
        saga, saga_id, version.decode(), body, label.decode(), int(since), int(wake_at) if wake_at else None
    )


def lookup_field(key: str) -> bytes:
    return b"k" + key.encode()


def pack_entry(entry: LogEntry, owner: int = 0) -> bytes:
    """The number of the write that it depends on (0 for none), its position, then the value to store."""
    field = b"" if entry.key is None else lookup_field(entry.key)
    return b"%d %d %b\xff%b" % (owner, entry.position, field, entry.body)


def unpack_entry(stream: Stream, found: bytes) -> LogEntry:
    position, _, value = found.partition(b" ")
    field, _, body = value.partition(SEPARATOR)
    return LogEntry(stream, int(position), body, field[1:].decode() if field else None)
