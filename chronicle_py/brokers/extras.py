"""The optional packages behind the bindings."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext


@contextmanager
def from_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This binding needs the {extra!r} extra: install chronicle-saga[{extra}]."
        ) from error


def trace_headers() -> dict[str, str]:
    if "opentelemetry.trace" not in sys.modules:
        return {}
    from chronicle_py import telemetry

    return telemetry.trace_headers()


def continuing_trace(headers: Mapping[str, str]) -> AbstractContextManager[None]:
    if "traceparent" not in headers or "opentelemetry.trace" not in sys.modules:
        return nullcontext()
    from chronicle_py import telemetry

    return telemetry.continuing(headers)
