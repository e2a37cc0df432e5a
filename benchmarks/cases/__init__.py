"""What can be timed. A case takes a store's URL, checks its own work, and returns its figures.

Cases are imported one at a time, so that a process holds only the library that it measures.
"""

import pkgutil
from collections.abc import Callable
from typing import Any

_MODULES = {
    "orders": ["chronicle"],
    "peers.floor": ["floor"],
    "peers.on_dbos": ["dbos"],
    "peers.on_eventsourcing": ["eventsourcing"],
    "peers.on_cqrs": ["python_cqrs"],
}
CASES = {name: f"benchmarks.{module}:{name}" for module, names in _MODULES.items() for name in names}


def load(name: str) -> Callable[..., Any]:
    case: Callable[..., Any] = pkgutil.resolve_name(CASES[name])
    return case
