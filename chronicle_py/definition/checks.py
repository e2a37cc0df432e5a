"""Refuses a saga that is defined wrongly."""

from __future__ import annotations

import graphlib
import inspect
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from chronicle_py.definition.decorators import names_of
from chronicle_py.definition.methods import UNSTATED, members
from chronicle_py.definition.route import Undo, has_field
from chronicle_py.errors import InvalidMessage, SagaDefinitionError
from chronicle_py.ids import id_text
from chronicle_py.step import Step, promised_result
from chronicle_py.stored.codec import is_model

if TYPE_CHECKING:
    from chronicle_py.definition.table import Definition


def check(definition: Definition) -> None:
    saga = definition.saga.__name__
    _check_name(saga, definition.name)
    for message_type in definition.declared:
        if not is_model(message_type):
            raise SagaDefinitionError(f"{saga}: {message_type.__name__} is no pydantic model or dataclass")
    for message_type, undo in definition.undos.items():
        _check_undo(f"{saga}.{undo.name}", definition, message_type, undo)
    if not any(handler.mark.starts for handler in definition.handlers.values()):
        raise SagaDefinitionError(f"{saga} has no start handler; decorate one with @starts")
    _check_handlers(saga, definition)
    _check_order(saga, definition)
    _check_data(saga, definition)


def by_name(message_types: Iterable[type]) -> dict[str, type]:
    named: dict[str, type] = {}
    for message_type in message_types:
        for name in names_of(message_type):
            if (other := named.setdefault(name, message_type)) is not message_type:
                raise SagaDefinitionError(
                    f"Two message types go by the name {name}: {other.__module__}.{other.__qualname__} and "
                    f"{message_type.__module__}.{message_type.__qualname__}. Rename one."
                )
    return named


def _check_name(saga: str, name: object) -> None:
    if not isinstance(name, str):
        raise SagaDefinitionError(f"{saga}.name must be text, not {name!r}")
    try:
        id_text(name, f"{saga}.name")
    except InvalidMessage as error:
        raise SagaDefinitionError(str(error)) from None


def _check_handlers(saga: str, definition: Definition) -> None:
    for message_type, handler in definition.handlers.items():
        where, mark = f"{saga}.{handler.name}", handler.mark
        if mark.starts and issubclass(message_type, Step):
            raise SagaDefinitionError(f"{where}: a step can't start a saga; decorate it with @handles")
        _check_result(where, message_type, handler.returns)
        for option, field in ("correlate_by", mark.correlate_by), ("dedupe_by", mark.dedupe_by):
            if field is not None:
                _require_field(where, option, field, [message_type])
    if (field := definition.saga.correlate_by) is not None:
        _require_field(saga, "correlate_by", field, definition.handlers)


def _check_result(where: str, step: type, returns: Any) -> None:
    promised = promised_result(step)
    if all(
        isinstance(each, type) and each not in (Any, UNSTATED, type(None)) for each in (promised, returns)
    ):
        fits = promised in returns.__mro__ or (promised, returns) == (float, int)
        if not fits and not inspect.isabstract(promised):
            raise SagaDefinitionError(
                f"{where} returns {returns.__name__}, but {step.__name__} promises {promised.__name__}"
            )


def _check_undo(where: str, definition: Definition, message_type: type, undo: Undo) -> None:
    mark = undo.mark
    for needed in message_type, *mark.after:
        if needed not in definition.handlers:
            raise SagaDefinitionError(f"{where} names {needed.__name__}, for which the saga has no handler")
    if mark.late and undo.needs_result:
        raise SagaDefinitionError(f"{where} has late=True, so its result must allow None: no handler has run")
    returns = definition.handlers[message_type].returns
    if undo.needs_result and returns is type(None):
        raise SagaDefinitionError(f"{where} requires a result, but its handler is annotated to return None")
    if mark.match is not None:
        for answer in mark.confirmed_by + mark.failed_by:
            _require_field(where, "match", mark.match, [answer])
        results = members(returns)
        if not issubclass(message_type, Step) and all(is_model(r) or r is type(None) for r in results):
            _require_field(where, "match", mark.match, [message_type, *filter(is_model, results)])


def _require_field(where: str, option: str, field: Any, message_types: Iterable[type]) -> None:
    if not isinstance(field, str) or not any(has_field(each, field) for each in message_types):
        names = ", ".join(each.__name__ for each in message_types)
        raise SagaDefinitionError(f"{where} has {option}={field!r}, which is no field of {names}")


def _check_order(saga: str, definition: Definition) -> None:
    try:
        graphlib.TopologicalSorter(
            {each: undo.mark.after for each, undo in definition.undos.items()}
        ).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(each.__name__ for each in error.args[1])
        raise SagaDefinitionError(f"{saga}'s compensations wait for each other in a cycle: {cycle}") from None


def _check_data(saga: str, definition: Definition) -> None:
    what = f"{saga}'s data, {definition.data_type.__name__},"
    try:
        data = definition.data_type()
    except Exception as error:
        raise SagaDefinitionError(f"{what} needs a default for every field: {error}") from None
    definition.data.store(data, what, SagaDefinitionError)
