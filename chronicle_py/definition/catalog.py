"""The sagas of one coordinator."""

import inspect
from collections.abc import Iterable
from typing import Any

from chronicle_py.definition.checks import by_name
from chronicle_py.definition.route import Route
from chronicle_py.definition.table import Definition, definition_of
from chronicle_py.errors import InvalidMessage, SagaDefinitionError, SagaUsageError
from chronicle_py.saga import Saga
from chronicle_py.step import Step
from chronicle_py.stored.codec import is_model
from chronicle_py.throttle import Throttle

SagaRef = type[Saga[Any]] | str


class Catalog:
    def __init__(self, sagas: Iterable[type[Saga[Any]]]) -> None:
        if isinstance(sagas, type):
            raise SagaDefinitionError(f"Give the coordinator a list of saga classes: [{sagas.__name__}]")
        self.definitions: dict[str, Definition] = {}
        for saga in sagas:
            if not (isinstance(saga, type) and issubclass(saga, Saga)) or saga is Saga:
                raise SagaDefinitionError(f"{saga!r} is not a subclass of Saga; pass classes, not instances")
            definition = definition_of(saga)
            if definition.name in self.definitions:
                raise SagaDefinitionError(f"Two sagas are named {definition.name}; give one another `name`")
            self.definitions[definition.name] = definition
        self._declared_by: dict[type, list[Definition]] = {}
        for definition in self.definitions.values():
            for message_type in definition.declared:
                self._declared_by.setdefault(message_type, []).append(definition)
        named = by_name(self._declared_by)
        self.message_types = {name: each for name, each in named.items() if not issubclass(each, Step)}
        self.known_takers: dict[type, list[tuple[Definition, Route]]] = {}
        self._check_throttles()

    def takers(self, message_type: type) -> list[tuple[Definition, Route]]:
        """The sagas that a message goes to, in the order they were given."""
        if (takers := self.known_takers.get(message_type)) is None:
            if not is_model(message_type):
                raise InvalidMessage(
                    f"A message must be a pydantic model or a dataclass, not {message_type.__name__}. "
                    "Decode it first; `message_types` gives the class for each name."
                )
            if issubclass(message_type, Step):
                raise InvalidMessage(f"{message_type.__name__} is a step; a saga runs it with `self.run`")
            related = {each for base in message_type.__mro__ for each in self._declared_by.get(base, ())}
            routes = [
                (each, each.route(message_type)) for each in self.definitions.values() if each in related
            ]
            takers = [pair for pair in routes if pair[1].accepted]
            if not takers:
                self._refuse_bare_generic(message_type)
            self.known_takers[message_type] = takers
        return takers

    def _check_throttles(self) -> None:
        named: dict[str, Throttle] = {}
        for definition in self.definitions.values():
            for method in (*definition.handlers.values(), *definition.undos.values()):
                if (throttle := method.mark.throttle) and named.setdefault(
                    throttle.name, throttle
                ) != throttle:
                    raise SagaDefinitionError(
                        f"Two throttles are named {throttle.name!r}, with different limits"
                    )

    def _refuse_bare_generic(self, message_type: type) -> None:
        for declared in self._declared_by:
            if getattr(declared, "__pydantic_generic_metadata__", {}).get("origin") is message_type:
                raise InvalidMessage(f"Give {message_type.__name__} its type arguments: {declared.__name__}")

    def require_takers(self) -> None:
        for definition in self.definitions.values():
            for message_type in definition.publishes:
                if issubclass(message_type, Step) or not self.takers(message_type):
                    raise SagaDefinitionError(
                        f"{definition.name} publishes {message_type.__name__}, which no saga here handles. "
                        "Give the coordinator a publisher, or a saga that handles it."
                    )

    def require_no_dependencies(self) -> None:
        for definition in self.definitions.values():
            try:
                inspect.signature(definition.saga).bind()
            except TypeError as error:
                raise SagaDefinitionError(
                    f"{definition.name} can't be built without arguments ({error}). "
                    "Give the coordinator a factory."
                ) from None

    def definition(self, saga: SagaRef) -> Definition:
        name = name_of(saga)
        if name not in self.definitions:
            known = ", ".join(self.definitions) or "none"
            raise SagaUsageError(f"This coordinator has no saga named {name!r}; it has: {known}")
        return self.definitions[name]


def name_of(saga: SagaRef) -> str:
    if isinstance(saga, str):
        return saga
    if isinstance(saga, type) and issubclass(saga, Saga):
        return saga.name
    raise SagaUsageError(f"Name a saga by its class or its name, not {saga!r}")
