"""The service's routes, and how it is put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Body, FastAPI, HTTPException, Path
from sqlalchemy import make_url
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine

from chronicle_py import SagaCoordinator, sql
from examples.shop.checkout import ChargeSettled, Checkout, OrderPlaced
from examples.shop.payments import Payments
from examples.shop.tables import Base, Order, Product

OrderId = Annotated[str, Path(pattern="^[a-z0-9-]{1,40}$")]


def create_app(postgres_url: str | None) -> FastAPI:
    """With no URL, the tables are in shop.db and the sagas in sagas.db."""
    if postgres_url:
        engine = create_async_engine(make_url(postgres_url).set(drivername="postgresql+asyncpg"))
    else:
        engine = create_async_engine("sqlite+aiosqlite:///shop.db", pool_size=1, max_overflow=0)
    sessions = async_sessionmaker(engine)

    @asynccontextmanager
    async def in_a_session(saga: type[Checkout]) -> AsyncIterator[Checkout]:
        async with sessions.begin() as session:
            yield saga(session, Payments(sessions))

    # The lease is short so that a restart picks up within seconds.
    store = postgres_url or "sqlite:///sagas.db"
    coordinator = SagaCoordinator([Checkout], store=store, factory=in_a_session, lease=5)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with engine.begin() as connection:
            for metadata in Base.metadata, sql.metadata:
                await connection.run_sync(metadata.create_all)
        async with sessions.begin() as session:
            if await session.get(Product, "kettle") is None:
                session.add(Product(sku="kettle", cents=2500, stock=100))
        async with coordinator:
            yield
        await engine.dispose()

    app = FastAPI(title="Shop", lifespan=lifespan)

    @app.put("/orders/{id}", status_code=202)
    async def place_order(
        id: OrderId, sku: Annotated[str, Body()], quantity: Annotated[int, Body(gt=0, le=1000)]
    ) -> None:
        """The client chooses the id, so it can repeat a request that got no answer."""
        async with sessions.begin() as session:
            order = await session.get(Order, id) or Order(id=id, sku=sku, quantity=quantity)
            if (product := await session.get(Product, order.sku)) is None:
                raise HTTPException(404, "No such product")
            session.add(order)
            cents = product.cents * order.quantity
            placed = OrderPlaced(order_id=id, sku=order.sku, quantity=order.quantity, cents=cents)
            if postgres_url:
                await coordinator.submit(placed, transaction=session)
        if not postgres_url:  # Two SQLite files can't share a transaction.
            await coordinator.submit(placed)

    @app.get("/orders/{id}")
    async def read_order(id: OrderId) -> dict[str, str | None]:
        async with sessions() as session:
            if (order := await session.get(Order, id)) is None:
                raise HTTPException(404, "No such order")
            return {"status": order.status, "charge_id": order.charge_id}

    @app.post("/webhooks/payments", status_code=202)
    async def charge_settled(event: ChargeSettled) -> None:
        await coordinator.submit(event)

    return app
