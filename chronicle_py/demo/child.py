"""The process that the demo kills. It reads its job from stdin, where a password stays out of `ps`."""

import asyncio
import json
import logging
import os
import sys

from chronicle_py import SagaContext, SagaCoordinator, compensates
from chronicle_py.demo.sagas import DemoOrder, OrderPacked, PaymentDue
from chronicle_py.demo.services import Receipt

LEASE = 2
REFUNDED, CANNOT_SEE = "refunded", "cannot see the saga"


class DoomedOrder(DemoOrder):
    name = DemoOrder.name

    @compensates(service="payments")
    async def refund(self, message: PaymentDue, context: SagaContext, result: Receipt | None) -> None:
        await super().refund(message, context, result)
        print(REFUNDED, flush=True)
        # Waits to be killed. If the parent dies first, stdin closes.
        await asyncio.to_thread(sys.stdin.read)
        os._exit(1)


async def work(store: str, ledger: str, order_id: str) -> None:
    async with SagaCoordinator([DoomedOrder], store=store, lease=LEASE, worker=False) as coordinator:
        if await coordinator.inspect(DoomedOrder, order_id) is None:
            print(CANNOT_SEE, flush=True)
            return
        context = SagaContext(message_id=f"{order_id}/OrderPacked", metadata={"ledger": ledger})
        await coordinator.process(OrderPacked(order_id=order_id, address="Atlantis"), context)


if __name__ == "__main__":
    logging.disable()
    asyncio.run(work(**json.loads(sys.stdin.readline())))
