"""Inserts documents through an application's own session, of PyMongo or Motor, synchronous or async."""

import inspect
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from bson import CodecOptions
from pymongo import ReadPreference
from pymongo.asynchronous.client_session import AsyncClientSession
from pymongo.client_session import ClientSession
from pymongo.errors import PyMongoError
from pymongo.read_concern import ReadConcern

from chronicle_mongo.connection import MongoConnection, is_from_motor
from chronicle_mongo.migrations import FORMAT_DOCUMENT, Collection, Document
from chronicle_py.provider import SagaUsageError


class Joiner:
    def __init__(self, connection: MongoConnection) -> None:
        self._connection = connection
        self._checked_clients: WeakSet[Any] = WeakSet()

    def insert(self, session: object, documents: list[Document]) -> Awaitable[None] | None:
        self._check_session(session)
        inserting = self._insert(session, documents)
        if not isinstance(session, ClientSession):
            return inserting
        with suppress(StopIteration):  # With a synchronous client, it never suspends.
            inserting.send(None)
        return None

    def _check_session(self, session: Any) -> None:
        connection = self._connection
        is_motor = is_from_motor(session, "AsyncIOMotorClientSession")
        if not (is_motor or isinstance(session, ClientSession | AsyncClientSession)):
            raise SagaUsageError(
                "With a MongoDB store, `transaction` must be a client session of PyMongo or Motor, "
                f"not a {type(session).__module__}.{type(session).__name__}."
            )
        connection.require_open()
        if not session.in_transaction:
            raise SagaUsageError("The session has no open transaction. Call its `start_transaction` first.")
        if connection.is_standalone:
            raise SagaUsageError(
                f"{connection.errors.store} is a standalone server, which has no transactions. "
                "Make it a replica set; one member is enough."
            )
        if connection.outdated:
            raise SagaUsageError(
                f"{connection.errors.store} had an earlier release's format when this coordinator started. "
                "To join transactions, start it with create=True, as a user who may write."
            )

    async def _insert(self, session: Any, documents: list[Document]) -> None:
        with self._connection.errors:
            try:
                if session.client not in self._checked_clients:
                    await self._check_deployment(session.client)
                    self._checked_clients.add(session.client)
                if documents:
                    states = _through(session.client, self._connection.states)
                    await _answer(states.insert_many(documents, session=session))
                return
            except PyMongoError as error:
                if not error.has_error_label("TransientTransactionError"):
                    raise
                transient = error
        raise transient  # As it is, so that `with_transaction` starts the transaction again.

    async def _check_deployment(self, client: Any) -> None:
        """A restored copy has the store's identity too, but other members."""
        connection = self._connection
        found = await _answer(_through(client, connection.formats).find_one(FORMAT_DOCUMENT)) or {}
        hello = await _answer(client.admin.command("hello"))
        if found.get("identity") != connection.identity or not connection.has_members(hello.get("hosts", [])):
            raise SagaUsageError(
                f"{connection.errors.store} is on another MongoDB deployment than the session, whose "
                "transaction therefore can't write to it. Connect both to the same one."
            )


def _through(client: Any, collection: Collection) -> Any:
    return client[collection.database.name].get_collection(
        collection.name, CodecOptions(), ReadPreference.PRIMARY, read_concern=ReadConcern("local")
    )


async def _answer(reply: Any) -> Any:
    return await reply if inspect.isawaitable(reply) else reply
