"""The collections of one namespace, on a PyMongo or a Motor client.

Only calls that the two drivers await alike are used, and deadlines are the driver's own, since
cancelling a Motor call would leave its thread waiting.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any
from urllib.parse import quote

import pymongo
from bson import CodecOptions
from pymongo import AsyncMongoClient, IndexModel, ReadPreference, WriteConcern
from pymongo.asynchronous.collection import AsyncCollection
from pymongo.errors import BulkWriteError, PyMongoError
from pymongo.read_concern import ReadConcern
from pymongo.uri_parser import split_options

from chronicle_py.provider import DriverErrors, SharedConnection, StoreError, check_format

FORMAT = 1
DEFAULT_DATABASE = "chronicle"
TIMEOUT = 5.0
SLOWEST_BYTES_PER_SECOND = 5_000_000
MAX_NAMESPACE_LENGTH = 128

Document = dict[str, Any]
Collection = AsyncCollection[Document]

BY_LABEL = "by_label"
BY_WAKE = "by_wake"
INDEXES = [
    IndexModel(["group", "listed"], name=BY_LABEL),
    IndexModel(["saga", "due"], name=BY_WAKE, partialFilterExpression={"due": {"$gte": ""}}),
]


class MongoErrors(DriverErrors):
    def explain(self, error: Exception) -> str:
        if isinstance(error, BulkWriteError):  # Its own text quotes whole documents.
            causes = error.details["writeConcernErrors"] or error.details["writeErrors"]
            return "; ".join(sorted({f"{cause['errmsg']} (code {cause['code']})" for cause in causes})[:3])
        return super().explain(error)


class MongoConnection(SharedConnection):
    states: Collection
    log: Collection
    is_standalone: bool

    def __init__(self, target: Any, database: str | None, namespace: str, *, allow_volatile: bool) -> None:
        super().__init__()
        self._target = target
        self._database = database
        self._namespace = namespace
        self._allow_volatile = allow_volatile
        self._errors = MongoErrors("MongoDB", target)
        self._client: Any = None

    @contextmanager
    def call(self, size: int = 0) -> Iterator[None]:
        """Wraps a driver call that sends about `size` bytes, with a deadline and our errors."""
        if self._client is None:
            raise StoreError(f"{self._errors.store} is not open.")
        timeout = self._client.options.timeout or TIMEOUT
        with self._errors, pymongo.timeout(timeout + size / SLOWEST_BYTES_PER_SECOND):
            yield

    async def connect(self, *, create: bool) -> None:
        with self._errors:
            self._client = _make_client(self._target) if isinstance(self._target, str) else self._target
        try:
            with self.call():
                hello = await self._client.admin.command("hello")
                self.is_standalone = "setName" not in hello and hello.get("msg") != "isdbgrid"
                self.states = self._collection("states", ReadConcern("majority"))
                # An entry is committed before it is appended, so the primary's newest view is safe to read.
                self.log = self._collection("log", ReadConcern("local"))
                formats = self._collection("format", ReadConcern("local"))
                found = await formats.find_one("format")
            if found is None and create:
                found = await self._create(formats)
            if found is None:
                raise StoreError(f"{self._errors.store} has no sagas in the namespace {self._namespace!r}.")
            check_format(found["version"], FORMAT, self._errors.store)
        except BaseException:
            await self.disconnect()
            raise

    async def disconnect(self) -> None:
        client, self._client = self._client, None
        if client is not self._target:
            with (
                self._errors,
                pymongo.timeout(1),
            ):  # It ends its sessions, which a hung server never confirms.
                await client.close()

    async def _create(self, formats: Collection) -> Document | None:
        """The format comes last, so a store that has one is whole."""
        with self.call():
            await self.states.create_indexes(INDEXES)
        with self.call():
            await formats.update_one({"_id": "format"}, {"$setOnInsert": {"version": FORMAT}}, upsert=True)
            return await formats.find_one("format")

    def _collection(self, kind: str, read_concern: ReadConcern) -> Collection:
        client = self._client
        # Asked for a majority, a standalone MongoDB 8 answers before its journal is on disk, despite `j`.
        write_concern = WriteConcern(w=1 if self.is_standalone else "majority", j=True)
        if self._allow_volatile:
            write_concern = client.write_concern if client.write_concern.acknowledged else WriteConcern(w=1)
            read_concern = ReadConcern("local")
        database = client[self._database] if self._database else client.get_default_database(DEFAULT_DATABASE)
        collection: Collection = database.get_collection(
            f"chronicle.{_as_name(self._namespace)}.{kind}",
            codec_options=CodecOptions(),
            read_preference=ReadPreference.PRIMARY,
            write_concern=write_concern,
            read_concern=read_concern,
        )
        return collection


def _make_client(url: str) -> AsyncMongoClient[Document]:
    # The client only warns of a bad option, so a typo would mean the default namespace, or no TLS.
    for option in filter(None, url.partition("?")[2].split("&")):
        try:
            split_options(option)
        except (PyMongoError, ValueError, TypeError) as error:
            raise ValueError(f"the URL's option {option.partition('=')[0]!r} is wrong: {error}") from None
    return AsyncMongoClient(url)


def _as_name(namespace: str) -> str:
    name = quote(namespace, safe="").replace(".", "%2E")
    return name if 0 < len(name) <= MAX_NAMESPACE_LENGTH else "#" + sha256(name.encode()).hexdigest()


async def refused(collection: Collection, requests: list[Any], *codes: int) -> set[int]:
    """Make the writes, and return the indexes of those that failed with one of the codes."""
    try:
        await collection.bulk_write(requests, ordered=False)
    except BulkWriteError as error:
        failures = error.details["writeErrors"]
        others = [failure for failure in failures if failure["code"] not in codes]
        if others or error.details["writeConcernErrors"]:
            error.details["writeErrors"] = others  # type: ignore[index]
            raise
        return {failure["index"] for failure in failures}
    return set()
