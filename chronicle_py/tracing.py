"""The way to `telemetry` for code that must run without OpenTelemetry, or with one too old."""

import logging
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module
from typing import Any

from chronicle_py import Observer

_UNTRACED = nullcontext()


def configured_observer() -> Observer | None:
    """A `Telemetry`, if the application has set a global tracer or meter provider."""
    return telemetry.configured_observer() if (telemetry := _telemetry()) else None


def trace_headers() -> dict[str, str]:
    """The current span and baggage as W3C headers."""
    return telemetry.trace_headers() if (telemetry := _telemetry()) else {}


def continuing_trace(headers: Mapping[str, str], source: Mapping[str, Any]) -> AbstractContextManager[None]:
    """Continues the trace in a delivery's headers. `source` has the fields of a `Source`."""
    return telemetry.continuing(headers, source) if (telemetry := _telemetry()) else _UNTRACED


def _telemetry() -> Any:
    return _load() if "opentelemetry.trace" in sys.modules else None


@cache
def _load() -> Any:
    try:
        return import_module("chronicle_py.telemetry")
    except ImportError as error:
        logging.getLogger("chronicle_py").warning("There will be no spans or metrics. %s", error)
        return None
