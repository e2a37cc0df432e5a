from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import BaseModel

from chronicle_py import Saga, SagaCoordinator, compensates, handles, starts

if TYPE_CHECKING:
    from chronicle_py import SagaContext


class EarlySaga(Saga):
    correlate_by = "id"

    @starts
    async def begin(self, message: DefinedLater, context: SagaContext) -> None:
        self.reject(f"attempt {context.attempt} at {message.id}")


class DefinedLater(BaseModel):
    id: str


async def run(saga, *messages):
    async with SagaCoordinator([saga], store="memory://") as coordinator:
        return [await coordinator.process(message) for message in messages][-1][0]


async def test_a_message_may_be_defined_below_its_saga_and_the_context_imported_for_checkers_only():
    assert str((await run(EarlySaga, DefinedLater(id="a"))).error) == "attempt 1 at a"


async def test_classes_local_to_a_function_are_found_after_it_has_returned():
    undone = []

    def define():
        class Open(BaseModel):
            id: str

        class Close(BaseModel):
            id: str

        class Handle(BaseModel):
            number: int

        class Local(Saga):
            correlate_by = "id"

            @starts
            async def open(self, message: Open) -> Handle:
                return Handle(number=3)

            @compensates
            async def undo(self, message: Open, context: SagaContext, result: Handle | None) -> None:
                undone.append(result == Handle(number=3))

            @handles
            async def close(self, message: Close | DefinedLater) -> None:
                self.reject("closed")

        return Local, Open(id="a"), Close(id="a")

    saga, *messages = define()

    class Child(saga): ...

    assert (await run(Child, *messages)).state == "rejected"
    assert undone == [True]


async def test_a_message_may_be_nested_in_its_saga():
    class Outer(Saga):
        correlate_by = "id"

        class Begin(BaseModel):
            id: str

        @starts
        async def begin(self, message: Begin) -> None:
            self.complete()

    assert (await run(Outer, Outer.Begin(id="a"))).state == "completed"


async def test_local_dataclasses_may_refer_to_each_other():
    @dataclass
    class Line:
        sku: str

    @dataclass
    class Order:
        id: str
        lines: list[Line]

    @dataclass
    class Basket:
        first: Line | None = None

    class Local(Saga[Basket]):
        correlate_by = "id"

        @starts
        async def begin(self, message: Order) -> None:
            self.data.first = message.lines[0]

    assert (await run(Local, Order("a", [Line("tea")]))).data == Basket(Line("tea"))
