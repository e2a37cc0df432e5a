"""Tells what happens, in order, and checks the ledger against what each scene promised."""

import secrets
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from rich.console import Console
from rich.table import Table
from rich.text import Text

from chronicle_py import Saga, SagaContext, SagaCoordinator, SagaState, SagaView
from chronicle_py.demo.ledger import Ledger
from chronicle_py.demo.services import AIRLINE, HOTEL, PAYMENTS, SHIPPING, STOCK, UNITS

_ACCOUNTS = {PAYMENTS: "Paid $", STOCK: "Lamps", SHIPPING: "Parcels", AIRLINE: "Flights", HOTEL: "Nights"}
_STYLES = {"message": "cyan", "saga": "bold", "operator": "magenta", "process": "red"}


class Story:
    def __init__(self, coordinator: SagaCoordinator, store: str, ledger: Ledger, console: Console) -> None:
        self.coordinator = coordinator
        self.store = store
        self.ledger = ledger
        self.kept = True
        """Whether the store outlives this process."""
        self.faults: list[str] = []
        self.endings: dict[str, SagaState | None] = {}
        self._console = console
        self._run = secrets.token_hex(4)
        self._scenes = 0
        self._told = 0
        self._began = time.time()

    def begin(self, kind: str, title: str) -> str:
        """Start a scene, and return a new id for its saga."""
        self._scenes += 1
        saga_id = f"{kind}-{self._run}-{self._scenes}"
        self._console.print(Text.assemble(f"\n{self._scenes}. ", (title, "bold"), (f"  {saga_id}", "dim")))
        return saga_id

    def say(self, who: str, text: str) -> None:
        """Whatever the services did since the last line comes first."""
        lines = self.ledger.lines()
        for line in lines[self._told :]:
            if line.text:
                self._print(line.at, line.service, line.text, "yellow" if line.amount < 0 else "")
        self._told = len(lines)
        self._print(time.time(), who, text, _STYLES[who])

    async def deliver(self, saga_id: str, message: BaseModel) -> None:
        name = type(message).__name__
        self.say("message", name)
        context = SagaContext(message_id=f"{saga_id}/{name}", metadata={"ledger": self.ledger.path})
        [result] = await self.coordinator.process(message, context)
        if result.outcome != "handled":
            self.say(
                "saga", f"{name} is {'a duplicate' if result.outcome == 'duplicate' else result.outcome}"
            )

    async def wait(self, saga: type[Saga[Any]], saga_id: str, expected: SagaState) -> SagaView:
        view = await self.coordinator.wait(saga, saga_id, timeout=60)
        cause = f" ({type(view.error).__name__})" if view.error else ""
        self.say("saga", f"{view.state}{cause}{', and needs a person' if view.needs_attention else ''}")
        self.endings[saga_id] = view.state
        if view.state is not expected:
            self.faults.append(f"{saga_id} is {view.state}, not {expected}")
        return view

    def audit(self) -> None:
        """A completed order holds exactly one order's worth, and any other saga holds nothing."""
        table = Table("Saga", "State", box=None, padding=(0, 0, 0, 3), header_style="dim")
        for heading in _ACCOUNTS.values():
            table.add_column(heading, justify="right")
        for saga_id, state in self.endings.items():
            due: Mapping[str, int] = UNITS if state is SagaState.COMPLETED else Counter()
            held = {service: self.ledger.balance(saga_id, service) for service in _ACCOUNTS}
            table.add_row(saga_id, state, *map(str, held.values()))
            self.faults += [
                f"{saga_id} has {amount} with {service}, not {due[service]}"
                for service, amount in held.items()
                if amount != due[service]
            ]
        self._console.print(Text("\nThe services' own ledger", "bold"))
        self._console.print(table)

    def _print(self, at: float, who: str, text: str, style: str) -> None:
        when = f"  {at - self._began:5.2f} s  {who:<9} "
        self._console.print(Text.assemble((when, "dim"), (text, style)), soft_wrap=True)
