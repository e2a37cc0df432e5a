"""The public API for persistence providers."""

from chronicle_py.errors import SagaUsageError, StoreError
from chronicle_py.provider.connection import Half, SharedConnection
from chronicle_py.provider.faults import DriverErrors, MissingDriver, check_format, driver_from_extra
from chronicle_py.provider.migration import MigratingConnection
from chronicle_py.provider.options import DEFAULT_NAMESPACE, take_flag, take_namespace, take_option
from chronicle_py.provider.protocols import JoinsTransactions, Openable, SagaLog, SagaStateRepository
from chronicle_py.provider.records import END_OF_TIME, LogEntry, LogRange, Query, StateRecord, Stream, Write
from chronicle_py.provider.spans import Span, spans_of
from chronicle_py.provider.store import AtomicStore, SagaStore

__all__ = [
    "DEFAULT_NAMESPACE",
    "END_OF_TIME",
    "AtomicStore",
    "DriverErrors",
    "Half",
    "JoinsTransactions",
    "LogEntry",
    "LogRange",
    "MigratingConnection",
    "MissingDriver",
    "Openable",
    "Query",
    "SagaLog",
    "SagaStateRepository",
    "SagaStore",
    "SagaUsageError",
    "SharedConnection",
    "Span",
    "StateRecord",
    "StoreError",
    "Stream",
    "Write",
    "check_format",
    "driver_from_extra",
    "spans_of",
    "take_flag",
    "take_namespace",
    "take_option",
]
