"""eventsourcing: an aggregate that is loaded, advanced and saved for each step, as a consumer would."""

from contextlib import closing
from functools import partial
from urllib.parse import urlsplit
from uuid import UUID

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from benchmarks.peers import sqlite_file
from benchmarks.workload import Figures, Order, OutOfRange, ledger, measure_in_threads

AFTER = {"reserve": "charge", "charge": "ship", "ship": "shipped", "refund": "release", "release": "undone"}


class Fulfilment(Aggregate):
    def __init__(self, order: Order) -> None:
        self.order = order
        self.stage = "reserve"

    @event("Advanced")
    def advance(self, stage: str) -> None:
        self.stage = stage


def fulfil(application: Application[UUID], order: Order) -> bool:
    saga = Fulfilment(order)
    application.save(saga)
    while saga.stage in AFTER:
        saga = application.repository.get(saga.id)
        try:
            ledger.perform(saga.stage, saga.order["order_id"])
        except OutOfRange:
            saga.advance("refund")
        else:
            saga.advance(AFTER[saga.stage])
        application.save(saga)
    return saga.stage == "shipped"


def settings(url: str, pool: int) -> dict[str, str]:
    if url.startswith("sqlite"):
        return {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": sqlite_file(url)}
    parts = urlsplit(url)
    postgres = {
        "HOST": parts.hostname,
        "PORT": parts.port,
        "DBNAME": parts.path[1:],
        "USER": parts.username,
        "PASSWORD": parts.password or "trusted",
        "POOL_SIZE": pool,
        "MAX_OVERFLOW": 0,
        "ENABLE_DB_FUNCTIONS": "y",
    }
    named = {f"POSTGRES_{name}": str(value) for name, value in postgres.items()}
    return {"PERSISTENCE_MODULE": "eventsourcing.postgres", **named}


def eventsourcing(url: str, seconds: float, in_flight: int = 64, threads: int = 4) -> Figures:
    """The order saga as an event-sourced aggregate. It writes one at a time, so more threads only slow it."""
    with closing(Application[UUID](env=settings(url, threads))) as application:
        return measure_in_threads(partial(fulfil, application), min(in_flight, threads), seconds)
