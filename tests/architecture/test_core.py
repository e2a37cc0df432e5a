"""What keeps the core easy to follow. The import contract is in pyproject.toml."""

import ast
import gc
import sys

from pydantic import BaseModel

from chronicle_py import Saga, SagaContext, SagaCoordinator, compensates, starts
from chronicle_py.rules.record import Record
from chronicle_py.rules.states import TRANSITIONS
from tests.support import ROOT, doc_blocks

PACKAGE = ROOT / "chronicle_py"


def nodes_in(*folders):
    for path in (path for folder in folders for path in (PACKAGE / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            yield path.relative_to(PACKAGE).as_posix(), node


def test_the_rules_never_await():
    asynchronous = (ast.Await, ast.AsyncFunctionDef, ast.AsyncFor, ast.AsyncWith)
    assert {path for path, node in nodes_in("rules") if isinstance(node, asynchronous)} == set()


def test_only_the_machine_changes_a_record():
    writers = {
        path
        for path, node in nodes_in("rules", "pipeline", "runtime", "stored", "operations")
        if isinstance(node, ast.Attribute)
        and not isinstance(node.ctx, ast.Load)
        and node.attr in Record.__struct_fields__
        and ast.unparse(node.value).endswith("record")
    }
    assert writers == {"rules/machine.py"}


def test_the_manual_draws_the_table_of_states():
    [diagram] = doc_blocks("docs/architecture.md", "mermaid")
    arrows = [
        f"    {before or 'unstarted'} --> {after}: {event}" for (before, event), after in TRANSITIONS.items()
    ]
    assert diagram.splitlines() == ["stateDiagram-v2", *arrows]


class Placed(BaseModel):
    order_id: int
    items: list[str]


class OrderData(BaseModel):
    done: list[str] = []


class Order(Saga[OrderData]):
    correlate_by = "order_id"

    @starts
    async def reserve(self, message: Placed) -> None:
        self.data.done.append("reserve")

    @compensates
    async def release(self, message: Placed) -> None: ...

    def _turn(self):
        """A name that is the saga's own to use."""


async def test_a_start_message_has_a_short_way():
    entered = set()

    def note(frame, event, _):
        if event == "call" and frame.f_code.co_filename.startswith(str(PACKAGE)):
            entered.add(frame.f_code)

    async with SagaCoordinator([Order], store="memory://", worker=False) as coordinator:
        await coordinator.process(Placed(order_id=1, items=[]), SagaContext(message_id="first"))
        message, context = Placed(order_id=2, items=["tea"]), SagaContext(message_id="second")
        gc.collect()  # Now, or what earlier tests left might be finalized while calls are counted.
        sys.setprofile(note)
        try:
            [result] = await coordinator.process(message, context)
        finally:
            sys.setprofile(None)

    assert result.data.done == ["reserve"]
    assert 20 < len(entered) <= 55
    assert len({code.co_filename for code in entered}) <= 20
