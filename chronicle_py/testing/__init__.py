"""Helpers for testing sagas and providers."""

from typing import TYPE_CHECKING

from chronicle_py.testing.clock import sleep
from chronicle_py.testing.exploration import Report, explore
from chronicle_py.testing.harness import SagaHarness
from chronicle_py.testing.script import Crashed, InjectedFailure

__all__ = ["Crashed", "InjectedFailure", "Report", "SagaHarness", "explore", "sleep"]

if TYPE_CHECKING:
    from chronicle_py.testing.conformance import StoreConformance as StoreConformance
else:

    def __getattr__(name: str) -> object:
        """The conformance suite needs pytest, so it is imported only when it is asked for."""
        if name != "StoreConformance":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from chronicle_py.testing.conformance import StoreConformance

        return StoreConformance
