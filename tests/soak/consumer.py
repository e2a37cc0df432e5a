"""`python -m tests.soak.consumer`: a warm parent that forks a consumer for each line that it reads."""

import asyncio
import itertools
import json
import logging
import os
import pkgutil
import signal
import sys
import traceback

from chronicle_py import SagaBusy, SagaContext, SagaCoordinator, SagaRejected, StepFailed, StoreError
from tests.servers import make_store
from tests.soak.orders import MESSAGES, NoAnswer

ABANDONED_CONNECT = "unexpected connection_lost() call"
"""asyncpg leaves this in a future of its own when a connect times out just as its socket opens."""


class Consumer(logging.Handler):
    """Talks to the broker and the ledger in lines of JSON, and reports the engine's unexpected errors."""

    def __init__(self, spec, lease, saga):
        super().__init__()
        self.coordinator = SagaCoordinator(
            [saga],
            store=make_store(spec),
            factory=lambda saga: saga(self.call),
            publisher=self.publish,
            lease=lease,
        )
        self.replies = {}
        self.numbers = itertools.count()

    def emit(self, record):
        error = record.exc_info and record.exc_info[1]
        if record.name == "asyncio" and str(error) == ABANDONED_CONNECT:
            return
        if error and not isinstance(error, StoreError | SagaBusy | NoAnswer | SagaRejected | StepFailed):
            self.say("error", self.format(record))

    def say(self, *words):
        self.writer.write(json.dumps(words).encode() + b"\n")

    async def call(self, *request):
        number = next(self.numbers)
        reply = self.replies[number] = asyncio.Event()
        self.say("call", number, *request)
        await reply.wait()

    async def publish(self, message, context):
        await self.call("notify", message.order, type(message).__name__, context.message_id)

    async def consume(self, tag, order, name):
        try:
            await self.coordinator.process(MESSAGES[name](order), SagaContext(message_id=f"{name}-{order}"))
        except Exception as error:
            if not isinstance(error, StoreError | SagaBusy):
                self.say("error", traceback.format_exc())
            await asyncio.sleep(0.1)
            self.say("nack", tag)
        else:
            self.say("ack", tag)

    async def run(self, port):
        while True:
            try:
                await self.coordinator.start()
                break
            except StoreError:
                await asyncio.sleep(0.1)
        reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        logging.getLogger().addHandler(self)
        self.say(os.getpid())
        async with asyncio.TaskGroup() as handlers:
            async for line in reader:
                match json.loads(line):
                    case ["reply", number]:
                        self.replies.pop(number).set()
                    case ["deliver", *delivery]:
                        handlers.create_task(self.consume(*delivery))
            os._exit(0)


def main(port, spec, lease, saga):
    saga = pkgutil.resolve_name(saga)
    Consumer(spec, float(lease), saga)  # Imports the driver, once for all.
    children = []
    try:
        for _ in sys.stdin:
            if child := os.fork():
                children.append(child)
                continue
            try:
                asyncio.run(Consumer(spec, float(lease), saga).run(int(port)))
            except BaseException:
                traceback.print_exc()
            os._exit(1)
    finally:
        # None is reaped before this, so no other process can have been given its id.
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
