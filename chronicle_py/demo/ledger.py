"""What the fake services did, in a file that processes share. Chronicle knows nothing of it."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any, NamedTuple


class Line(NamedTuple):
    at: float
    customer: str
    service: str
    amount: int
    """What the customer now holds or has paid, more or less than before."""
    text: str


class Ledger:
    def __init__(self, path: str) -> None:
        self.path = path

    def create(self) -> None:
        self._run("CREATE TABLE lines (at, customer, service, amount, text, key UNIQUE, undoes)")

    def record(
        self, customer: str, service: str, amount: int, text: str, key: str, undoes: str | None = None
    ) -> None:
        """As a real service does, it acts once for each idempotency key."""
        statement = "INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1"
        if not self._run(statement, time.time(), customer, service, amount, text, key, undoes):
            self.note(customer, service, "knows this idempotency key, and does nothing twice")

    def note(self, customer: str, service: str, text: str) -> None:
        self._run(
            "INSERT INTO lines VALUES (?, ?, ?, 0, ?, NULL, NULL)", time.time(), customer, service, text
        )

    def standing(self, key: str) -> int:
        """How much of what was done under a key has not been undone."""
        [(amount,)] = self._run("SELECT total(amount) FROM lines WHERE ? IN (key, undoes)", key)
        return int(amount)

    def balance(self, customer: str, service: str) -> int:
        return sum(
            line.amount for line in self.lines() if (line.customer, line.service) == (customer, service)
        )

    def lines(self) -> list[Line]:
        rows = self._run("SELECT at, customer, service, amount, text FROM lines ORDER BY rowid")
        return [Line(*row) for row in rows]

    def _run(self, statement: str, *values: object) -> Sequence[Any]:
        with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            return connection.execute(statement, values).fetchall()
