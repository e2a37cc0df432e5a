"""One call of a saga's method, and what it asks for. None of that counts until it is committed."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, NoReturn

from msgspec import Struct

from chronicle_py.clock import Duration, to_datetime
from chronicle_py.context import PureContext, SagaContext, SagaId
from chronicle_py.definition.decorators import Mark
from chronicle_py.definition.methods import Method
from chronicle_py.errors import SagaRejected, SagaUsageError, UnstorableValue
from chronicle_py.observer import ActivityKind
from chronicle_py.rules.changes import Changes
from chronicle_py.rules.endings import Ending, Rejected, prevailing
from chronicle_py.rules.entries import Named, Origin
from chronicle_py.rules.history import Logged
from chronicle_py.rules.keys import effect_key, undo_key
from chronicle_py.runtime.asking import Asking
from chronicle_py.runtime.passes import Pass
from chronicle_py.runtime.stopwatch import Stopwatch
from chronicle_py.runtime.visit import Visit
from chronicle_py.saga import StepRunner
from chronicle_py.stored.codec import Codec
from chronicle_py.stored.metadata import load_metadata
from chronicle_py.views import EffectStatus, SagaState

_UNLOADED: Any = object()
_PLACES = {"step": "a step", "undo": "a compensation", "hook": "a hook"}
_ADVICE = {
    "run": "Only a message's handler runs steps; for several at once, use `run_all` there.",
    "reject": "To give up on an undo, raise CompensationRejected.",
}


class Call(Struct):
    """What is to be called, and for which entry of the log."""

    kind: ActivityKind
    method: Method[Mark]
    sequence: int
    entry: Named
    origin: Origin
    message: Any = None
    sources: Sequence[tuple[Codec, bytes]] = ()
    """The stored values that it is given. Its data may take from them what a rule no longer accepts."""
    granted: Pass | None = None
    attempt: int = 1
    undoes: Logged | None = None
    result: Any = None
    error: Exception | None = None
    """Why the saga was rejected."""


class Turn(Struct, eq=False):
    """The `Host` of a saga's instance. It has no reference back: a cycle would keep the collector busy."""

    visit: Visit
    call: Call
    base: bytes
    """What its data is loaded from."""
    load: Callable[["Turn"], Any] | None = None
    """For a step, which is given its handler's data."""
    copy: Any = None
    """What `freeze` read back, which nobody else has."""
    began: int = 0
    """When the method was entered."""
    first_seen: int = 0
    """When the watch for overdue calls found it still waiting for its factory."""
    over: bool = False
    completed: bool = False
    standing: Ending | None = None
    fault: Exception | None = None
    """Like `standing`, the engine's own fault stands even if the method swallows the exception."""
    runner: Any = None
    stopwatch: Stopwatch | None = None
    value_at_stake: tuple[float | Exception | None, ...] = ()
    """What `business_value` gave or raised, if it was asked."""
    changes: Changes | None = None
    _data: Any = _UNLOADED
    _asking: Asking | None = None

    @property
    def data(self) -> Any:
        if self._data is _UNLOADED:
            self._data = self.visit.definition.data.load(self.base) if self.load is None else self.load(self)
        return self._data

    @data.setter
    def data(self, data: Any) -> None:
        self._data = data

    @property
    def saga_id(self) -> str:
        return self.visit.key[1]

    @property
    def state(self) -> SagaState:
        return SagaState.COMPLETED if self.completed else self.visit.record.state or SagaState.PENDING

    @property
    def now(self) -> datetime:
        undoes = self.call.undoes
        return to_datetime((undoes and undoes.undo.first_use) or self.call.entry.at)

    def context(self, *, pure: bool = False) -> SagaContext:
        call, undoes = self.call, self.call.undoes
        origin, key = call.origin, effect_key(self.visit.record.life, call.sequence, call.entry)
        return (PureContext if pure else SagaContext)(
            self.visit.key[1],
            origin.message_id,
            origin.originator,
            load_metadata(origin.metadata) if origin.metadata else None,
            key if undoes is None else undo_key(key, undoes.undo.times_doubted),
            call.attempt,
            call.error,
            "" if undoes is None else key,
            undoes is not None and undoes.status is EffectStatus.IGNORED,
        )

    def freeze(self) -> bytes:
        """The data as it is to be stored: `base` itself if it is unchanged."""
        if self._data is _UNLOADED:
            return self.base
        codec, sources = self.visit.definition.data, self.call.sources
        raw, self.copy = codec.store(self._data, "The saga's data", UnstorableValue, self.base, sources)
        return raw

    def holds(self, data: object) -> bool:
        """Whether the method has left `data` in place, or never asked for its data."""
        return self._data is _UNLOADED or self._data is data

    def insist(self, ending: Ending) -> None:
        self.standing = prevailing(self.standing, ending)

    def raise_standing(self) -> None:
        if self.fault is not None:
            raise self.fault
        error = getattr(self.standing, "error", None)
        if isinstance(self.standing, Rejected) and not isinstance(error, SagaRejected):
            raise SagaRejected(str(error)) from error
        if error is not None:
            raise error

    def complete(self) -> None:
        self._allow("complete", "message")
        self.completed = True

    def reject(self, reason: str | Exception) -> NoReturn:
        self._allow("reject", "message", "step")
        self.insist(Rejected(reason if isinstance(reason, Exception) else SagaRejected(reason)))
        self.raise_standing()
        raise AssertionError

    def publish(self, message: object, metadata: Mapping[str, Any] | None) -> None:
        self._ask("publish").publish(message, metadata)

    def schedule(
        self, message: object, after: Duration | None, at: datetime | None, key: SagaId | None
    ) -> None:
        self._ask("schedule").schedule(message, after, at, key)

    def unschedule(self, message_type: type | None, key: SagaId | None) -> None:
        self._ask("unschedule").unschedule(message_type, key)

    def associate(self, field: str, value: SagaId, wanted: bool) -> None:
        self._ask("associate" if wanted else "dissociate").associate(field, value, wanted)

    def patched(self, name: str) -> bool:
        self._allow("patched", "message")
        if not isinstance(name, str) or not 0 < len(name) <= 100:
            raise SagaUsageError("A patch's name must be text of 1 to 100 characters")
        return self.runner is None or bool(self.runner.patched(name))

    def steps(self) -> StepRunner:
        self._allow("run", "message")
        if self.runner is None:
            raise SagaUsageError(
                f"{self.visit.key[0]} has no handler for any subclass of Step, so it can't run one"
            )
        runner: StepRunner = self.runner
        return runner

    def _ask(self, method: str) -> Asking:
        self._allow(method, "message", "undo", "hook")
        if self._asking is None:
            call = self.call
            cause = self.context().effect_key + (f" {call.undoes.undo.returns}" if call.undoes else "")
            self._asking = Asking(self.visit, call.origin, cause)
            self.changes = self._asking.changes
        return self._asking

    def _allow(self, method: str, *kinds: ActivityKind) -> None:
        if self.over:
            raise SagaUsageError(f"`{method}` was called after the saga's method had ended; await that work")
        if self.call.kind not in kinds:
            advice = _ADVICE.get(method, "Do that in the handler of a message.")
            raise SagaUsageError(f"`{method}` can't be called in {_PLACES[self.call.kind]}. {advice}")
