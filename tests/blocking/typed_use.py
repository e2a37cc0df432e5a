"""What users' type checkers see."""

from typing import assert_type

from chronicle_py import BlockingCoordinator, Page, SagaResult, SagaView

BlockingCoordinator([], store="memory://", leas=5)  # type: ignore[call-arg]

with BlockingCoordinator([], store="memory://", lease=5) as coordinator:
    assert_type(coordinator.process(object()), list[SagaResult])
    assert_type(coordinator.inspect("Order", id=1), SagaView | None)
    assert_type(coordinator.find(limit=5), Page)
    coordinator.find(limit="5")  # type: ignore[arg-type]
    coordinator.resolve("Order", 1)  # type: ignore[call-arg]
