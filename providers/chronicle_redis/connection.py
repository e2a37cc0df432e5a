"""Runs scripts on the shards of a store."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import urlsplit

from redis.asyncio import Redis, RedisCluster
from redis.client import NEVER_DECODE
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import MaxConnectionsError, NoScriptError, OutOfMemoryError, ReadOnlyError

from chronicle_py.provider import DriverErrors, MigratingConnection, StoreError, check_format
from chronicle_redis import migrations
from chronicle_redis.layout import Shard, make_shards, namespace_prefix, shard_number
from chronicle_redis.scripts import READ, Script
from chronicle_redis.vetting import vet_servers

CLUSTER_SHARDS = 12  # Divides evenly among 2, 3, 4, 6 or 12 primaries.
TIMEOUT = 5.0
MAX_CALLS = 16
MAX_ITEMS = 512  # Lua unpacks at most 8,000 values.
MAX_BYTES = 32 * 2**20
RAW: dict[str, Any] = {NEVER_DECODE: True}

Call = tuple[list[bytes], list[bytes]]
"""A script's keys and arguments."""

Item = TypeVar("Item")


class ServerFull(StoreError):
    """The server is over its `maxmemory`."""


class RedisConnection(MigratingConnection):
    def __init__(
        self, target: str | Redis | RedisCluster, namespace: str, *, allow_volatile: bool, shards: int | None
    ) -> None:
        super().__init__()
        self._target = target
        self._namespace = namespace
        self._allow_volatile = allow_volatile
        self._wanted_shards = shards
        self._format_key = f"{namespace_prefix(namespace)}format".encode()
        self._errors = DriverErrors("Redis", target)
        self._client: Redis | RedisCluster | None = None
        self._shards: list[Shard] = []
        self.may_resend = True
        """Whether the driver may send a command again by itself, after losing the reply."""

    @property
    def shards(self) -> list[Shard]:
        if not self._shards:
            raise StoreError(f"{self._errors.store} is not open.")
        return self._shards

    async def connect(self, *, create: bool) -> None:
        with self._errors:
            target = self._target
            self._client = client = _make_client(target) if isinstance(target, str) else target
            self.may_resend = client is target or isinstance(client, RedisCluster) or "retry" in str(target)
            # The driver's timeout comes first, since that is what has a cluster client look for a new node.
            self._timeout = (client.get_connection_kwargs().get("socket_timeout") or TIMEOUT) + 0.5
            self._turns = asyncio.Semaphore(MAX_CALLS)
            try:
                async with asyncio.timeout(self._timeout):
                    await vet_servers(client, self._errors.store, allow_volatile=self._allow_volatile)
                    self._shards = make_shards(self._namespace, await self._find_shards(create))
                if create:
                    await self.migrate_if_allowed()
            except BaseException:
                await self.disconnect()
                raise

    async def disconnect(self) -> None:
        client, self._client, self._shards = self._client, None, []
        if client is not None and client is not self._target:
            with self._errors:
                await client.aclose()

    async def migrate(self) -> None:
        await self._migrated_format()

    async def _migrated_format(self) -> dict[str, int]:
        shards = self._wanted_shards or (CLUSTER_SHARDS if isinstance(self._client, RedisCluster) else 1)
        [stored] = await self.run(migrations.migration(), [([self._format_key], [b"%d" % shards])])
        return self._checked_format(stored)

    def _checked_format(self, stored: bytes) -> dict[str, int]:
        found: dict[str, int] = json.loads(stored)
        check_format(found["version"], len(migrations.STEPS), self._errors.store)
        return found

    async def _find_shards(self, create: bool) -> int:
        """How many the store has. It is made first, if there is none."""
        store = self._errors.store
        [[stored]] = await self.run(READ, [([self._format_key], [])])
        if stored is None and not create:
            raise StoreError(f"{store} has no sagas in the namespace {self._namespace!r}.")
        found = await self._migrated_format() if stored is None else self._checked_format(stored)
        self.outdated = found["version"] < len(migrations.STEPS)
        if self._wanted_shards not in (None, found["shards"]):
            raise StoreError(
                f"{store} was made with shards={found['shards']}, and that can't change. "
                "Leave the option out, or use a new namespace."
            )
        return int(found["shards"])

    async def spread(
        self,
        script: Script,
        items: Sequence[Item],
        saga_of: Callable[[Item], Sequence[Any]],
        prepare: Callable[[Shard, Sequence[Item]], Call],
    ) -> Sequence[Any]:
        """Run the script on each shard's items, and return its answer for each item, in their order.

        `saga_of` gives a tuple that starts with an item's saga and saga id.
        """
        shards = self.shards
        if script.writes:
            await self.prepare_to_write()
        if len(items) <= MAX_ITEMS:
            if len(shards) == 1:
                calls = [prepare(shards[0], items)]
            else:
                groups = defaultdict(list)
                for index, saga in enumerate(map(saga_of, items)):
                    groups[shard_number(saga[0], saga[1], len(shards))].append(index)
                calls = [prepare(shards[n], [items[index] for index in group]) for n, group in groups.items()]
            if len(items) == 1 or sum(sum(map(len, args)) for _, args in calls) <= MAX_BYTES:
                replies = await self.run(script, calls)
                if len(calls) == 1:
                    return list(replies[0][: len(items)])
                answers: list[Any] = [None] * len(items)
                for group, reply in zip(groups.values(), replies, strict=True):
                    for index, answer in zip(group, reply, strict=False):
                        answers[index] = answer
                return answers
            del calls
        half = len(items) // 2
        first = await self.spread(script, items[:half], saga_of, prepare)
        return [*first, *await self.spread(script, items[half:], saga_of, prepare)]

    async def run(self, script: Script, calls: Sequence[Call]) -> list[Any]:
        """Make the calls in one round trip to each node."""
        command, code = "EVALSHA", script.sha
        with self._errors:
            async with asyncio.timeout(self._timeout), self._turns:
                while True:
                    try:
                        return await self._send([(command, code, len(k), *k, *args) for k, args in calls])
                    except NoScriptError:
                        command, code = "EVAL", script.source
                    except RedisConnectionError as error:
                        if not _is_from_a_busy_pool(error):
                            raise
                        await asyncio.sleep(0.005)
                    except OutOfMemoryError:
                        raise ServerFull(
                            f"{self._errors.store} is over its maxmemory. Purge ended sagas, or raise it."
                        ) from None
                    except ReadOnlyError:
                        # A demoted primary keeps its connections; only a new one reaches its successor.
                        if isinstance(self._client, Redis):
                            await self._client.connection_pool.disconnect(inuse_connections=False)
                        raise

    async def _send(self, commands: list[tuple[Any, ...]]) -> list[Any]:
        client: Any = self._client
        if len(commands) == 1:
            return [await client.execute_command(*commands[0], **RAW)]
        pipeline = client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command, **RAW)
        # Raised by the pipeline, an error would quote the command, and so the user's data.
        replies: list[Any] = await pipeline.execute(raise_on_error=False)
        for reply in replies:
            if isinstance(reply, Exception):
                raise reply
        return replies


def _is_from_a_busy_pool(error: RedisConnectionError) -> bool:
    """A user's pool may have no queue to wait in. Older drivers have no class of error for that."""
    return isinstance(error, MaxConnectionsError) or str(error) == "Too many connections"


def _make_client(url: str) -> Redis | RedisCluster:
    parts = urlsplit(url)
    # The driver would quietly use database 0.
    if parts.scheme != "unix" and not re.fullmatch(r"/*\d*/*", parts.path):
        raise ValueError("the URL's path must be a database number; to name a store, use ?namespace=")
    scheme, separator, rest = url.partition("://")
    transport, _, mode = scheme.lower().partition("+")
    url = transport.replace("valkey", "redis") + separator + rest
    if mode == "cluster":
        return RedisCluster.from_url(url, socket_timeout=TIMEOUT)
    # Each call has a deadline already, and the driver's would cost a task for each command.
    return Redis.from_url(url, socket_timeout=None)
