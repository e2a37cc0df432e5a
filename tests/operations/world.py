"""The services that sagas call, with a ledger that outlives a killed process."""

import asyncio
import json
import math
import os
import signal
from typing import NamedTuple


class ServiceError(Exception):
    """What a service raises unless a test says otherwise. It is no outage, so it rejects a saga."""


class Call(NamedTuple):
    name: str
    key: str
    attempt: int
    undoes: str | None
    landed: bool


class Gate:
    """Keeps calls waiting until it is opened."""

    def __init__(self):
        self.reached = asyncio.Event()
        self.opened = asyncio.Event()

    async def hold(self):
        self.reached.set()
        await self.opened.wait()


class Crowd:
    """Counts calls that are under way at once. The first ones wait until `size` of them are.

    Ahead of those, `scouts` calls are let through.
    """

    def __init__(self, size, scouts):
        self._scouts = scouts
        self.peak = self._inside = 0
        self._size = size
        self._full = asyncio.Event()

    async def hold(self):
        self._inside += 1
        self.peak = max(self.peak, self._inside)
        if self._inside == self._size and not self._full.is_set():
            # One call too many gives no event to wait for, so it is given time to show itself.
            asyncio.get_running_loop().call_later(0.02, self._full.set)
        self._scouts -= 1
        if self._scouts < 0:
            await self._full.wait()
        await asyncio.sleep(0)
        self._inside -= 1


def die():
    os.kill(os.getpid(), signal.SIGKILL)


class World:
    """Like a payment provider, it acts once for each idempotency key."""

    def __init__(self, path):
        self.path = path
        self.faults = {}
        self.gates = {}
        self.kill_after = None
        self.crowds = {}
        self.clear()

    def clear(self):
        self.path.write_text("")

    def fail(self, name, error=None, *, times=math.inf, landed=False):
        """With `landed`, the service acts and only its answer is lost."""
        self.faults[name] = error or ServiceError(f"{name} is down"), times, landed

    def mend(self):
        self.faults.clear()

    def hold(self, name):
        """Keep the next call of that name from reaching the service."""
        self.gates[name] = Gate()
        return self.gates[name]

    def crowd(self, prefix, size, scouts=0):
        self.crowds[prefix] = Crowd(size, scouts)
        return self.crowds[prefix]

    def fact(self, name):
        """An effect that came about without the saga."""
        self._record(Call(name, name, 1, None, True))

    async def do(self, name, context):
        await self._call(name, context.effect_key, context.attempt, None)

    async def undo(self, name, context, of=None):
        await self._call(f"undo {name}", context.effect_key, context.attempt, of or context.forward_key)

    async def publish(self, message, context):
        await self._call(f"send {message.text}", context.message_id, context.attempt, None)

    async def _call(self, name, key, attempt, undoes):
        for prefix, crowd in self.crowds.items():
            if name.startswith(prefix):
                await crowd.hold()
        await (self.gates.pop(name).hold() if name in self.gates else asyncio.sleep(0))
        error, times, landed = self.faults.get(name, (None, 0, True))
        self._record(Call(name, key, attempt, undoes, landed or not times))
        if name == self.kill_after:
            die()
        if times:
            self.faults[name] = error, times - 1, landed
            raise error.with_traceback(None)

    def _record(self, call):
        with self.path.open("a") as ledger:
            print(json.dumps(call), file=ledger)

    def calls(self, prefix=""):
        calls = (Call(*json.loads(line)) for line in self.path.read_text().splitlines())
        return [call for call in calls if call.name.startswith(prefix)]

    def tried(self, prefix=""):
        return [call.name for call in self.calls(prefix)]

    def applied(self, prefix=""):
        first = {}
        for call in self.calls(prefix):
            if call.landed:
                first.setdefault(call.key, call)
        return list(first.values())

    @property
    def standing(self):
        effects = {}
        for call in self.applied():
            if call.undoes:
                effects.pop(call.undoes, None)
            elif not call.name.startswith("send "):
                effects[call.key] = call.name
        return sorted(effects.values())

    @property
    def sent(self):
        return [call.name.removeprefix("send ") for call in self.calls("send ") if call.landed]
