"""The public API for persistence providers."""

from chronicle_py.errors import StoreError
from chronicle_py.provider.connection import Half, SharedConnection
from chronicle_py.provider.protocols import Openable, SagaLog, SagaStateRepository
from chronicle_py.provider.records import END_OF_TIME, LogEntry, LogRange, Query, StateRecord, Stream, Write
from chronicle_py.provider.store import AtomicStore, SagaStore

__all__ = [
    "END_OF_TIME",
    "AtomicStore",
    "Half",
    "LogEntry",
    "LogRange",
    "Openable",
    "Query",
    "SagaLog",
    "SagaStateRepository",
    "SagaStore",
    "SharedConnection",
    "StateRecord",
    "StoreError",
    "Stream",
    "Write",
]
