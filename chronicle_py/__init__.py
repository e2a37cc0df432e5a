"""An embedded, durable, message-driven saga coordinator, after the .NET library Chronicle."""

from chronicle_py.blocking import BlockingCoordinator
from chronicle_py.cipher import AesCipher, Cipher
from chronicle_py.clock import Clock, Duration
from chronicle_py.context import SagaContext, SagaId
from chronicle_py.coordinator import SagaCoordinator
from chronicle_py.definition.decorators import compensates, formerly, handles, starts
from chronicle_py.definition.outline import HandlerOutline, UndoOutline, outline
from chronicle_py.desk.health import Health
from chronicle_py.errors import (
    ActRefused,
    ChronicleError,
    CompensationRejected,
    EncryptedSaga,
    InboxFull,
    InvalidMessage,
    LockLost,
    NotRunning,
    SagaBusy,
    SagaDefinitionError,
    SagaNotFound,
    SagaRejected,
    SagaUsageError,
    StepFailed,
    StepsChanged,
    StoredError,
    StoreError,
    TransientError,
    UnreadableSaga,
    UnstorableValue,
    WaitTimeout,
)
from chronicle_py.observer import Activity, Observer
from chronicle_py.operations.backlog import Backlog
from chronicle_py.operations.groups import CaseGroup
from chronicle_py.operations.stats import EffectInDoubt, RecoveryTimes, Stats, UndoRetries
from chronicle_py.provider import SagaLog, SagaStateRepository, SagaStore
from chronicle_py.provider.memory import MemoryStore
from chronicle_py.provider.registry import open_store
from chronicle_py.retry import Retry
from chronicle_py.saga import Saga
from chronicle_py.step import Step
from chronicle_py.throttle import Throttle
from chronicle_py.views import (
    Attention,
    AttentionReason,
    CompensationStatus,
    Effect,
    EffectStatus,
    Event,
    OperatorAct,
    Outcome,
    Page,
    SagaResult,
    SagaState,
    SagaSummary,
    SagaView,
    Timer,
    UnsentMessage,
)

__all__ = [
    "ActRefused",
    "Activity",
    "AesCipher",
    "Attention",
    "AttentionReason",
    "Backlog",
    "BlockingCoordinator",
    "CaseGroup",
    "ChronicleError",
    "Cipher",
    "Clock",
    "CompensationRejected",
    "CompensationStatus",
    "Duration",
    "Effect",
    "EffectInDoubt",
    "EffectStatus",
    "EncryptedSaga",
    "Event",
    "HandlerOutline",
    "Health",
    "InboxFull",
    "InvalidMessage",
    "LockLost",
    "MemoryStore",
    "NotRunning",
    "Observer",
    "OperatorAct",
    "Outcome",
    "Page",
    "RecoveryTimes",
    "Retry",
    "Saga",
    "SagaBusy",
    "SagaContext",
    "SagaCoordinator",
    "SagaDefinitionError",
    "SagaId",
    "SagaLog",
    "SagaNotFound",
    "SagaRejected",
    "SagaResult",
    "SagaState",
    "SagaStateRepository",
    "SagaStore",
    "SagaSummary",
    "SagaUsageError",
    "SagaView",
    "Stats",
    "Step",
    "StepFailed",
    "StepsChanged",
    "StoreError",
    "StoredError",
    "Throttle",
    "Timer",
    "TransientError",
    "UndoOutline",
    "UndoRetries",
    "UnreadableSaga",
    "UnsentMessage",
    "UnstorableValue",
    "WaitTimeout",
    "compensates",
    "formerly",
    "handles",
    "open_store",
    "outline",
    "starts",
]
