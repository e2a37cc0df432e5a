"""Joins the parts of the suite, and opens the store for each test."""

from collections.abc import AsyncIterator

import pytest
import pytest_asyncio

from chronicle_py.provider import SagaStore
from chronicle_py.testing.conformance.commits import CommitTests
from chronicle_py.testing.conformance.finding import FindingTests
from chronicle_py.testing.conformance.log import LogTests
from chronicle_py.testing.conformance.records import RecordTests


@pytest.mark.asyncio
class StoreConformance(RecordTests, FindingTests, LogTests, CommitTests):
    """Subclass it as `Test...`, with a fixture `store` that gives an empty `SagaStore`."""

    @pytest_asyncio.fixture(autouse=True)
    async def _opened(self, store: SagaStore) -> AsyncIterator[None]:
        await store.open()
        yield
        await store.close()
