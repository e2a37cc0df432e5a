"""The MongoDB store."""

from typing import TYPE_CHECKING, Any

from pymongo import AsyncMongoClient

from chronicle_mongo.connection import MongoConnection, is_from_motor
from chronicle_mongo.log import MongoLog
from chronicle_mongo.repository import MongoRepository
from chronicle_py.errors import SagaUsageError
from chronicle_py.provider import SagaStore, take_flag, take_namespace

if TYPE_CHECKING:
    from motor.motor_asyncio import AsyncIOMotorClient


class MongoStore(SagaStore):
    """Sagas in MongoDB, by URL or on your own Motor or async PyMongo client, which is left open.

    `database` defaults to the one in the URL, or else "chronicle". Writes are journalled on a majority
    whatever the client's settings, unless `allow_volatile`, which keeps the client's write concern.
    A URL may give `namespace` and `allow_volatile` too.
    """

    appends_promptly = False

    def __init__(
        self,
        target: "str | AsyncMongoClient[Any] | AsyncIOMotorClient[Any]",
        /,
        *,
        database: str | None = None,
        namespace: str | None = None,
        allow_volatile: bool = False,
    ) -> None:
        if not (isinstance(target, str | AsyncMongoClient) or is_from_motor(target, "AsyncIOMotorClient")):
            raise SagaUsageError(
                "MongoStore takes a URL, a pymongo.AsyncMongoClient or a Motor client, "
                f"not a {type(target).__module__}.{type(target).__name__}."
            )
        target, namespace = take_namespace(target, namespace)
        target, volatile_in_url = take_flag(target, "allow_volatile")
        connection = MongoConnection(
            target, database, namespace, allow_volatile=allow_volatile or volatile_in_url
        )
        super().__init__(MongoRepository(connection), MongoLog(connection))
