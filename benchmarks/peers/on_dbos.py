"""DBOS: a workflow whose steps and undos are each checkpointed."""

import asyncio

from dbos import DBOS

from benchmarks.peers import sqlite_file
from benchmarks.workload import Figures, Order, OutOfRange, ledger, measure, measure_in_threads


@DBOS.step()
async def perform(action: str, order: Order) -> None:
    ledger.perform(action, order["order_id"])


@DBOS.workflow()
async def fulfil(order: Order) -> bool:
    await perform("reserve", order)
    await perform("charge", order)
    try:
        await perform("ship", order)
    except OutOfRange:
        await perform("refund", order)
        await perform("release", order)
        return False
    return True


@DBOS.step()
def perform_blocking(action: str, order: Order) -> None:
    ledger.perform(action, order["order_id"])


@DBOS.workflow()
def fulfil_blocking(order: Order) -> bool:
    perform_blocking("reserve", order)
    perform_blocking("charge", order)
    try:
        perform_blocking("ship", order)
    except OutOfRange:
        perform_blocking("refund", order)
        perform_blocking("release", order)
        return False
    return True


def launch(url: str, pool: int = 0) -> None:
    if url.startswith("sqlite"):
        sqlite_file(url)
    # Its threads contend for the interpreter, so a small pool beats its default.
    pool = pool or (4 if url.startswith("sqlite") else 8)
    DBOS(
        config={
            "name": "orders",
            "application_version": "1",
            "system_database_url": url,
            "sys_db_pool_size": pool,
            "max_executor_threads": pool,
            "db_engine_kwargs": {"pool_pre_ping": False},
            "enable_otlp": False,
            "log_level": "CRITICAL",
        }
    )
    DBOS.launch()


def dbos(url: str, seconds: float, in_flight: int = 64, pool: int = 0) -> Figures:
    """The order saga as a DBOS workflow: blocking for one in flight, which is quicker, and else async."""
    launch(url, pool)
    try:
        if in_flight == 1:
            return measure_in_threads(fulfil_blocking, in_flight, seconds)
        return asyncio.run(measure(fulfil, in_flight, seconds))
    finally:
        DBOS.destroy()
