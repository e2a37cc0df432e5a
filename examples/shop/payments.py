"""Stands in for a payment provider, which honours idempotency keys. A real one would be an HTTP client."""

import asyncio
from hashlib import sha256

from sqlalchemy import update
from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker
from sqlalchemy.orm import Mapped, mapped_column

from chronicle_py.sql import once
from examples.shop.tables import Base


class Payment(Base):
    __tablename__ = "payments"

    id: Mapped[str] = mapped_column(primary_key=True)
    order_id: Mapped[str]
    cents: Mapped[int]
    refunded: Mapped[bool] = mapped_column(default=False)


class Payments:
    def __init__(self, sessions: async_sessionmaker[AsyncSession]) -> None:
        self._sessions = sessions

    async def charge(self, order_id: str, cents: int, key: str) -> str:
        """Gives the charge's id. A webhook says later whether the charge succeeded."""
        async with self._sessions.begin() as session:
            if await once(session, key):
                session.add(Payment(id=_charge_id(key), order_id=order_id, cents=cents))
        await asyncio.sleep(0.2)  # The answer's way back.
        return _charge_id(key)

    async def refund(self, charge_key: str, key: str) -> None:
        async with self._sessions.begin() as session:
            if await once(session, key, undoes=charge_key):
                await session.execute(
                    update(Payment).filter_by(id=_charge_id(charge_key)).values(refunded=True)
                )


def _charge_id(key: str) -> str:
    return f"ch_{sha256(key.encode()).hexdigest()[:16]}"
