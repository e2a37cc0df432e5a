"""What one call of a saga's method asks for. None of it counts until it is committed."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from chronicle_py.clock import Duration, to_millis, to_seconds
from chronicle_py.definition.route import Route
from chronicle_py.errors import InvalidMessage, SagaRejected, SagaUsageError
from chronicle_py.observer import ActivityKind
from chronicle_py.runtime.session import Session
from chronicle_py.stored.codec import Codec, is_model
from chronicle_py.stored.entries import Entry
from chronicle_py.stored.envelope import storable_metadata
from chronicle_py.stored.history import Logged
from chronicle_py.stored.record import AT_ONCE, UNWINDING, Outbox, Waiting
from chronicle_py.views import SagaState

logger = logging.getLogger("chronicle_py")

MAX_TIMERS = 1000
MAX_OUTGOING_BYTES = 8 * 1024 * 1024
_ENTRY_BYTES = 150

_UNLOADED: Any = object()
_PLACES = {"step": "a step", "undo": "a compensation", "hook": "a hook"}


class Draft:
    """A saga's data, decoded only if it is used."""

    __slots__ = ("_codec", "_loaded_as", "_source", "_value", "copy")

    def __init__(self, codec: Codec, source: bytes | Draft) -> None:
        self._codec = codec
        self._source = source
        self._value = _UNLOADED
        self._loaded_as: bytes | None = None
        self.copy: Any = None
        """What the last `freeze` read back."""

    @property
    def value(self) -> Any:
        if self._value is _UNLOADED:
            self._value = self._codec.load(self._original())
            if not isinstance(self._source, bytes):
                self._loaded_as = self._codec.dump(self._value)
        return self._value

    @value.setter
    def value(self, value: Any) -> None:
        self._value = value

    def freeze(self) -> bytes:
        if self._value is _UNLOADED:
            return self._original()
        raw, self.copy = self._codec.store(self._value, "The saga's data")
        return raw

    def changed(self) -> bool:
        """For a step's draft, whose source is its handler's."""
        try:
            return self._value is not _UNLOADED and self._codec.dump(self._value) != self._loaded_as
        except Exception:
            return True

    def _original(self) -> bytes:
        return self._source if isinstance(self._source, bytes) else self._source.freeze()


class Outgoing(NamedTuple):
    route: Route
    entry: Entry
    payload: bytes
    delay: int | None
    """None for a message to publish."""


@dataclass(slots=True, eq=False)
class Turn:
    session: Session
    kind: ActivityKind
    draft: Draft
    origin: Entry
    follows_doubt: bool = False
    """An earlier attempt may have taken effect."""
    saga: Any = None
    """Kept only if it has yet to be asked for its business value."""

    over: bool = False
    value: Any = None
    error: Exception | None = None
    completed: bool = False
    declined: bool = False
    """The method itself called `reject()`."""
    rejection: Exception | None = None
    interruption: Exception | None = None
    misuse: Exception | None = None
    fault: Exception | None = None
    """These four stand even if the method swallows the exception."""

    outgoing: tuple[()] | list[Outgoing] = ()
    outgoing_bytes: int = 0
    unscheduled: tuple[type, ...] = ()

    task: asyncio.Task[Any] | None = None
    sequence: int = 0
    calls: int = 0
    """How often the handler has called `run` or `run_all`."""
    recorded: Mapping[int, Mapping[int, Logged]] | None = None
    """The steps of earlier attempts, by call and member."""

    @property
    def state(self) -> SagaState:
        return SagaState.COMPLETED if self.completed else self.session.record.state or SagaState.PENDING

    def allow(self, method: str, *kinds: ActivityKind) -> None:
        if self.over:
            raise SagaUsageError(f"`{method}` was called after the saga's method had ended; await that work")
        if self.kind not in kinds:
            advice = {
                "run": "Only a message's handler runs steps; for several at once, use `run_all` there.",
                "reject": "To give up on an undo, raise CompensationRejected.",
            }.get(method, "Do that in the handler of a message.")
            raise SagaUsageError(f"`{method}` can't be called in {_PLACES[self.kind]}. {advice}")

    def complete(self) -> None:
        self.allow("complete", "message")
        self.completed = True

    def reject(self, reason: str | Exception) -> NoReturn:
        self.allow("reject", "message", "step")
        if self.rejection is None:
            self.rejection = reason if isinstance(reason, Exception) else SagaRejected(reason)
            self.declined = True
        self.raise_rejection()

    def raise_rejection(self) -> NoReturn:
        if isinstance(self.rejection, SagaRejected):
            raise self.rejection
        raise SagaRejected(str(self.rejection)) from self.rejection

    @property
    def has_result(self) -> bool:
        """True too if it swallowed its `reject()` and went on to return something, which its undo needs."""
        return self.error is None and (self.rejection is None or self.value is not None)

    def publish(self, message: object, metadata: Mapping[str, Any] | None) -> None:
        self.allow("publish", "message", "undo", "hook")
        route = self._route(message)
        if not route.published:
            raise SagaUsageError(f"{self.session.key[0]} publishes {route.name}; add it to `publishes`")
        entry: Entry = {"kind": "published", "name": route.name}
        if metadata:
            entry["metadata"] = storable_metadata(metadata)
        self._queue(route, entry, message, None)

    def schedule(self, message: object, after: Duration) -> None:
        self.allow("schedule", "message", "undo", "hook")
        delay = to_millis(to_seconds(after, "A timer's `after`", SagaUsageError))
        route = self._route(message)
        if route.handler is None or route.is_step:
            raise SagaUsageError(f"{self.session.key[0]} schedules {route.name}, but handles no such message")
        if len(self._timers_kept()) + sum(each.delay is not None for each in self.outgoing) >= MAX_TIMERS:
            raise SagaUsageError(f"A saga can have {MAX_TIMERS:,} timers; let each timer schedule the next")
        entry: Entry = {"kind": "scheduled", "name": route.name, "originator": self.session.key[0]}
        if "metadata" in self.origin:
            entry["metadata"] = self.origin["metadata"]
        self._queue(route, entry, message, delay)

    def unschedule(self, message_type: type) -> None:
        self.allow("unschedule", "message", "undo", "hook")
        if not isinstance(message_type, type):
            raise SagaUsageError(f"`unschedule` takes a message's class, not a {type(message_type).__name__}")
        self.unscheduled += (message_type,)
        self.outgoing = [
            each
            for each in self.outgoing
            if each.delay is None or not issubclass(each.route.message_type, message_type)
        ]

    def commit(self, data: bytes, now: int) -> None:
        """Put the data, the timers and what was published into the journal."""
        session = self.session
        journal, record = session.journal, session.record
        if data is not journal.data:
            journal.data, session.data_copy = data, self.draft.copy
        if self.unscheduled:
            record.timers = tuple(self._timers_kept())
        if not self.outgoing:
            return
        timers = [*record.timers]
        for route, entry, payload, delay in self.outgoing:
            if delay is None:
                position = journal.log(entry, now, payload)
                record.outbox = (record.outbox or Outbox(position, position, AT_ONCE))._replace(last=position)
            elif record.state in UNWINDING:
                logger.warning(
                    "%s %r: dropped a %s timer, as the saga was rejected", *session.key, route.name
                )
            else:
                entry["due"] = now + delay
                timers.append(Waiting(now + delay, journal.log(entry, now, payload), route.name))
        record.timers = tuple(sorted(timers))

    def _timers_kept(self) -> list[Waiting]:
        timers = self.session.record.timers
        if not self.unscheduled:
            return [*timers]
        named = self.session.definition.route_named
        return [each for each in timers if not issubclass(named(each.name).message_type, self.unscheduled)]

    def _route(self, message: object) -> Route:
        if not is_model(type(message)):
            raise InvalidMessage(
                f"A message must be a pydantic model or a dataclass, not {type(message).__name__}"
            )
        return self.session.definition.route(type(message))

    def _queue(self, route: Route, entry: Entry, message: object, delay: int | None) -> None:
        payload, _ = route.codec.store(message, f"The message {route.name}", InvalidMessage)
        size = len(payload) + len(str(entry.get("metadata", "")).encode()) + _ENTRY_BYTES
        if self.outgoing_bytes + size > MAX_OUTGOING_BYTES:
            raise InvalidMessage("One call of a saga's method can publish and schedule 8 MiB in all")
        self.outgoing_bytes += size
        observer = self.session.engine.observer
        if observer is not None and (trace := observer.current_trace()):
            entry["trace"] = trace
        if isinstance(self.outgoing, tuple):
            self.outgoing = []
        self.outgoing.append(Outgoing(route, entry, payload, delay))
