"""The tests that every provider must pass. They need pytest and pytest-asyncio."""

import pytest

pytest.register_assert_rewrite(*(f"{__name__}.{part}" for part in ("records", "finding", "log", "commits")))

from chronicle_py.testing.conformance.suite import StoreConformance  # noqa: E402

__all__ = ["StoreConformance"]
