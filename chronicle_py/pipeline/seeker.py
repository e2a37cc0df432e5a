"""Stage 1: which sagas a message is for, and under which ids."""

import inspect
from hashlib import blake2b
from typing import Any

from chronicle_py.context import SagaContext
from chronicle_py.definition.route import Route
from chronicle_py.definition.table import Definition
from chronicle_py.errors import InvalidMessage, SagaUsageError
from chronicle_py.ids import checked_text, id_text, one_spelling
from chronicle_py.pipeline.resolving import Resolving
from chronicle_py.runtime.calls import new_saga
from chronicle_py.runtime.engine import CallHook, Engine, Unreturned
from chronicle_py.stored.entries import Entry
from chronicle_py.stored.envelope import storable_metadata


class Delivery:
    """One message on its way to one saga."""

    def __init__(
        self, definition: Definition, route: Route, payload: bytes, message: Any, origin: Entry
    ) -> None:
        self.definition = definition
        self.route = route
        self.payload = payload
        self.message = message
        """A copy of its own, so that no saga sees another's changes."""
        self.origin = origin
        self.saga_id = ""
        self.resolving: Resolving | None = None
        """Set where an async `resolve_id` has yet to give the saga's id."""
        self.on_completed: CallHook | None = None
        self.on_rejected: CallHook | None = None
        self.hook_error: Exception | None = None
        self.unreturned: Unreturned | None = None
        self.fingerprint: str | None = None
        """What a message with no id is known by."""
        identity, source = origin.get("message_id"), ""
        if route.handler is not None and (field := route.handler.mark.dedupe_by) is not None:
            value = getattr(message, field)
            if value is not None and value != "":
                identity, source = checked_text(value, f"{route.name}.{field}"), " by field"
        self.keys: list[str] = []
        """What tells duplicates, under the type's name and then its former names."""
        if identity is None:
            self.fingerprint = _digest(route.name.encode() + route.codec.canonical_in_format_1(payload))
        else:
            identity = one_spelling(identity)
            for name in route.names:
                self.keys.append(_digest(f"{name}{source}\n{identity}".encode()))

    def address(self, saga_id: object) -> None:
        if saga_id is None:
            raise InvalidMessage(
                f"{self.route.name} has no id for {self.definition.name}. Set `correlate_by` to a field "
                "that holds it, override `resolve_id`, or pass SagaContext(saga_id=...)."
            )
        self.saga_id = id_text(saga_id, "The saga id")


def seek(engine: Engine, message: Any, context: SagaContext) -> list[Delivery | Exception]:
    """A delivery for each saga class that takes the message, or the reason why there is none."""
    takers = engine.settings.catalog.takers(type(message))
    if not isinstance(context, SagaContext):
        raise SagaUsageError(f"The context must be a SagaContext, not a {type(context).__name__}")
    if not takers:
        return []
    route = takers[0][1]
    payload, copy = route.codec.store(message, route.description, InvalidMessage)
    origin = _origin(engine, context)
    found: list[Delivery | Exception] = []
    for definition, route in takers:
        try:
            delivery = Delivery(
                definition, route, payload, route.codec.copy(payload) if found else copy, origin
            )
            if not definition.resolves_id:
                delivery.address(route.correlate(message, context))
            elif inspect.isawaitable(
                saga_id := new_saga(engine, definition.saga).resolve_id(message, context)
            ):
                delivery.resolving = Resolving(engine, definition.name, saga_id)
            else:
                delivery.address(saga_id)
            found.append(delivery)
        except Exception as error:
            found.append(error)
    return found


def _origin(engine: Engine, context: SagaContext) -> Entry:
    origin: Entry = {}
    if context.message_id is not None and context.message_id != "":
        origin["message_id"] = checked_text(context.message_id, "The message id")
    if context.originator:
        origin["originator"] = checked_text(context.originator, "The originator")
    if context.metadata:
        origin["metadata"] = storable_metadata(context.metadata)
    if engine.observer is not None and (trace := engine.observer.current_trace()):
        origin["trace"] = trace
    return origin


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=12).hexdigest()
