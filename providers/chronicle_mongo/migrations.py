"""The steps from an empty namespace to today's format. Add one for each new format, and never change one.

MongoDB can't run them in a transaction, so each must do no harm if it is run again, or twice at once.
"""

from collections.abc import Awaitable, Callable
from typing import Any
from uuid import uuid4

from pymongo import IndexModel
from pymongo.asynchronous.collection import AsyncCollection

Document = dict[str, Any]
Collection = AsyncCollection[Document]

BY_LABEL = "by_label"
BY_WAKE = "by_wake"
FORMAT_DOCUMENT = {"_id": "format"}


async def _create_indexes(states: Collection, formats: Collection) -> None:
    by_wake = IndexModel(["saga", "due"], name=BY_WAKE, partialFilterExpression={"due": {"$gte": ""}})
    await states.create_indexes([IndexModel(["group", "listed"], name=BY_LABEL), by_wake])


async def _give_an_identity(states: Collection, formats: Collection) -> None:
    """By which an application's session is known to lead to this very store."""
    unless_given = {"$ifNull": ["$identity", uuid4().hex]}
    await formats.update_one(FORMAT_DOCUMENT, [{"$set": {"identity": unless_given}}])


STEPS: list[Callable[[Collection, Collection], Awaitable[None]]] = [_create_indexes, _give_an_identity]
"""A store's format is the number of these that it has been through."""


async def take_step(found: int, states: Collection, formats: Collection) -> None:
    """From the format `found` to the next. The number is written last, and never goes down."""
    await STEPS[found](states, formats)
    await formats.update_one(FORMAT_DOCUMENT, {"$max": {"version": found + 1}}, upsert=True)
