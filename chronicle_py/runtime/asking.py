"""Checks and gathers what one call publishes, schedules and associates."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from chronicle_py.clock import Duration, to_millis, to_seconds
from chronicle_py.context import SagaId
from chronicle_py.definition.route import Route
from chronicle_py.errors import InvalidMessage, SagaUsageError
from chronicle_py.ids import id_text
from chronicle_py.rules.changes import Changes, NewTimer
from chronicle_py.rules.entries import NO_METADATA, Origin, Published, Scheduled
from chronicle_py.rules.keys import seed_from
from chronicle_py.runtime.digests import association_digests, timer_digests
from chronicle_py.runtime.visit import Visit
from chronicle_py.stored.codec import is_model
from chronicle_py.stored.metadata import store_metadata

MAX_TIMERS = 1000
MAX_ASSOCIATIONS = 1000
MAX_OUTGOING_BYTES = 8 * 1024 * 1024
_ENTRY_BYTES = 150


class Asking:
    def __init__(self, visit: Visit, origin: Origin, cause: str) -> None:
        self.changes = Changes()
        self._visit = visit
        self._saga = visit.key[0]
        self._origin = origin
        self._cause = cause
        self._bytes = 0
        self._timers_asked = 0
        self._associated: set[str] | None = None

    def publish(self, message: object, metadata: Mapping[str, Any] | None) -> None:
        route = self._route(message)
        if not route.published:
            raise SagaUsageError(f"{self._saga} publishes {route.name}; add it to `publishes`")
        origin = Origin(metadata=store_metadata(metadata) if metadata else NO_METADATA, trace=self._trace())
        payload = self._store(route, message, origin)
        place = f"message {len(self.changes.published)} {route.name}"
        seed = seed_from(self._cause, place, route.codec.canonical(payload))
        self.changes.published.append((Published(route.name, origin, seed), payload))

    def schedule(
        self, message: object, after: Duration | None, at: datetime | None, key: SagaId | None
    ) -> None:
        delay, due = _when(after, at)
        route = self._route(message)
        if route.handler is None or route.is_step:
            raise SagaUsageError(f"{self._saga} schedules {route.name}, but handles no such message")
        origin = Origin(None, self._saga, self._origin.metadata, self._trace())
        payload, digest, changes = self._store(route, message, origin), "", self.changes
        if key is not None:
            self.unschedule(None, key)
            digest, key = timer_digests(self._visit.engine.index_key, key)[0], id_text(key, "")
        if len(self._visit.record.timers) - len(changes.cancelled) + len(changes.timers) >= MAX_TIMERS:
            raise SagaUsageError(f"A saga can have {MAX_TIMERS:,} timers; let each timer schedule the next")
        self._timers_asked += 1
        seed = seed_from(self._cause, f"timer {self._timers_asked} {route.name}")
        changes.timers.append(NewTimer(Scheduled(route.name, origin, seed, due, key), payload, delay, digest))

    def unschedule(self, message_type: type | None, key: SagaId | None) -> None:
        if not (isinstance(message_type, type) or (message_type is None and key is not None)):
            raise SagaUsageError(
                f"`unschedule` takes a message's class or a key, not a {type(message_type).__name__}"
            )
        visit, changes = self._visit, self.changes
        digests = None if key is None else timer_digests(visit.engine.index_key, key)

        def matches(name: str, digest: str) -> bool:
            of_type = message_type is None or issubclass(
                visit.definition.route_named(name).message_type, message_type
            )
            return of_type and (digests is None or digest in digests)

        changes.cancelled |= {each.sequence for each in visit.record.timers if matches(each.name, each.key)}
        changes.timers = [each for each in changes.timers if not matches(each.entry.name, each.key)]

    def associate(self, field: str, value: SagaId, wanted: bool) -> None:
        visit = self._visit
        digests = association_digests(visit.engine.index_key, self._saga, field, value)
        if (held := self._associated) is None:
            held = self._associated = set(visit.record.associations.held if visit.record.associations else ())
        if not wanted:
            held.difference_update(digests)
            self.changes.associated |= dict.fromkeys(digests, False)
        elif held.isdisjoint(digests):
            if len(held) >= MAX_ASSOCIATIONS:
                raise SagaUsageError(f"A saga can have {MAX_ASSOCIATIONS:,} associations")
            held.add(digests[0])
            self.changes.associated[digests[0]] = True
            self.changes.unkeyed += digests[1:]

    def _route(self, message: object) -> Route:
        if not is_model(type(message)):
            raise InvalidMessage(
                f"A message must be a pydantic model or a dataclass, not {type(message).__name__}"
            )
        return self._visit.definition.route(type(message))

    def _store(self, route: Route, message: object, origin: Origin) -> bytes:
        payload, _ = route.codec.store(message, route.description, InvalidMessage)
        size = len(payload) + len(origin.metadata) + _ENTRY_BYTES
        if self._bytes + size > MAX_OUTGOING_BYTES:
            raise InvalidMessage("One call of a saga's method can publish and schedule 8 MiB in all")
        self._bytes += size
        return payload

    def _trace(self) -> str | None:
        observer = self._visit.engine.observer
        return (observer and observer.current_trace()) or None


def _when(after: Duration | None, at: datetime | None) -> tuple[int | None, int]:
    """A delay, or else a time."""
    if after is not None and at is None:
        seconds = after.total_seconds() if isinstance(after, timedelta) else after
        has_passed = isinstance(seconds, int | float) and seconds < 0
        return 0 if has_passed else to_millis(to_seconds(after, "A timer's `after`", SagaUsageError)), 0
    if at is None or after is not None:
        raise SagaUsageError("Give `schedule` either `after` or `at`")
    if not isinstance(at, datetime) or at.utcoffset() is None:
        raise SagaUsageError("A timer's `at` must be a datetime with a time zone; a naive one could mean any")
    if at.year > 2500:
        raise SagaUsageError("A timer's `at` can be up to the year 2500")
    return None, max(to_millis(at.timestamp()), 0)
