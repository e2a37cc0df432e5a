"""Fake outside services. The customer's card and address decide how they misbehave."""

import asyncio
from collections import Counter
from typing import Literal
from uuid import uuid4

from pydantic import BaseModel

from chronicle_py import SagaContext
from chronicle_py.demo.ledger import Ledger

Card = Literal["good", "slow", "closed"]

STOCK, PAYMENTS, SHIPPING, AIRLINE, HOTEL, CARS = "stock", "payments", "shipping", "airline", "hotel", "cars"
HOTEL_DESK = "hotel desk"
"""Goes up by one as each cancellation starts, and down as it ends."""

UNITS = Counter({STOCK: 2, PAYMENTS: 60, SHIPPING: 1})
"""What one completed order comes to."""


class Receipt(BaseModel):
    charge_key: str
    amount: int


class Refused(Exception):
    pass


class Services:
    """The ledger's place travels with each message, so runs that share a store keep their books apart."""

    def __init__(self, context: SagaContext) -> None:
        self._ledger = Ledger(str(context.metadata["ledger"]))
        self._customer = str(context.saga_id)

    def reserve(self, units: int, *, key: str) -> None:
        self._ledger.record(self._customer, STOCK, units, f"reserved {units} lamps", key)

    def release_if_held(self, reservation: str, *, key: str) -> None:
        if units := self._ledger.standing(reservation):
            self._ledger.record(self._customer, STOCK, -units, f"released {units} lamps", key, reservation)

    async def charge(self, amount: int, card: Card, *, key: str) -> Receipt:
        self._ledger.record(self._customer, PAYMENTS, amount, f"charged ${amount}", key)
        if card == "slow":
            self._ledger.note(self._customer, PAYMENTS, "never answers")
            await asyncio.Event().wait()
        return Receipt(charge_key=key, amount=amount)

    def find_unrefunded(self, charge_key: str) -> Receipt | None:
        amount = self._ledger.standing(charge_key)
        self._ledger.note(self._customer, PAYMENTS, f"looked the charge up by its key: ${amount} was taken")
        return Receipt(charge_key=charge_key, amount=amount) if amount else None

    def refund(self, receipt: Receipt, card: Card, *, key: str) -> None:
        if card == "closed":
            raise self._refusal(PAYMENTS, "can't refund: the card is closed")
        text = f"refunded ${receipt.amount}"
        self._ledger.record(self._customer, PAYMENTS, -receipt.amount, text, key, receipt.charge_key)

    def ship(self, address: str, *, key: str) -> None:
        if address == "Atlantis":
            raise self._refusal(SHIPPING, f"can't ship to {address}")
        self._ledger.record(self._customer, SHIPPING, 1, f"shipped to {address}", key)

    def book(self, service: str, what: str, *, key: str) -> str:
        if service == CARS:
            raise self._refusal(CARS, "no cars are left")
        self._ledger.record(self._customer, service, 1, f"booked {what}", key)
        return key

    def cancel_if_booked(self, service: str, what: str, booking: str, *, key: str) -> None:
        if self._ledger.standing(booking):
            self._ledger.record(self._customer, service, -1, f"cancelled {what}", key, booking)

    async def wait_at_hotel_desk(self) -> None:
        self._ledger.record(self._customer, HOTEL_DESK, 1, "", uuid4().hex)
        await asyncio.sleep(0.2)
        self._ledger.record(self._customer, HOTEL_DESK, -1, "", uuid4().hex)

    def _refusal(self, service: str, why: str) -> Refused:
        self._ledger.note(self._customer, service, why)
        return Refused(why)
