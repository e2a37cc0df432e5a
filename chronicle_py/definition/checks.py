"""Refuses a saga that is defined wrongly."""

import graphlib
import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from chronicle_py.definition.decorators import names_of
from chronicle_py.definition.methods import UNSTATED, members
from chronicle_py.definition.route import Handler, Undo, has_field
from chronicle_py.errors import InvalidMessage, SagaDefinitionError
from chronicle_py.ids import id_text
from chronicle_py.rules.labels import RESERVED
from chronicle_py.step import Step, promised_result
from chronicle_py.stored.codec import Codec, is_model

Handlers = Mapping[type, Handler]


def check(
    saga_type: type[Any], handlers: Handlers, undos: Mapping[type, Undo], declared: Iterable[type]
) -> None:
    saga = saga_type.__name__
    _check_name(saga, saga_type.name)
    for message_type in declared:
        if not is_model(message_type):
            raise SagaDefinitionError(f"{saga}: {message_type.__name__} is no pydantic model or dataclass")
    for message_type, undo in undos.items():
        _check_undo(f"{saga}.{undo.name}", handlers, message_type, undo)
    if not any(handler.mark.starts for handler in handlers.values()):
        raise SagaDefinitionError(f"{saga} has no start handler; decorate one with @starts")
    _check_handlers(saga, handlers)
    if saga_type.correlate_by is not None:
        _require_path(saga, saga_type.correlate_by, handlers)
    _check_order(saga, undos)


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
    if name.startswith(RESERVED):
        raise SagaDefinitionError(f"{saga}.name starts with {RESERVED!r}, which Chronicle keeps for itself")


def _check_handlers(saga: str, handlers: Handlers) -> None:
    for message_type, handler in handlers.items():
        where, mark = f"{saga}.{handler.name}", handler.mark
        if mark.starts and issubclass(message_type, Step):
            raise SagaDefinitionError(f"{where}: a step can't start a saga; decorate it with @handles")
        _check_result(where, message_type, handler.returns)
        if mark.correlate_by is not None:
            _require_path(where, mark.correlate_by, [message_type])
        for option, field in ("associated_by", mark.associated_by), ("dedupe_by", mark.dedupe_by):
            if field is not None:
                _require_field(where, option, field, [message_type])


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


def _check_undo(where: str, handlers: Handlers, message_type: type, undo: Undo) -> None:
    mark = undo.mark
    for needed in message_type, *mark.after:
        if needed not in handlers:
            raise SagaDefinitionError(f"{where} names {needed.__name__}, for which the saga has no handler")
    if mark.late and undo.needs_result:
        raise SagaDefinitionError(f"{where} has late=True, so its result must allow None: no handler has run")
    returns = handlers[message_type].returns
    if undo.needs_result and returns is type(None):
        raise SagaDefinitionError(f"{where} requires a result, but its handler is annotated to return None")
    if mark.match is not None:
        for answer in mark.confirmed_by + mark.failed_by:
            _require_field(where, "match", mark.match, [answer])
        results = members(returns)
        if not issubclass(message_type, Step) and all(is_model(r) or r is type(None) for r in results):
            _require_field(where, "match", mark.match, [message_type, *filter(is_model, results)])


def _require_path(where: str, path: Any, message_types: Iterable[type]) -> None:
    """Follows a dotted path for as long as it leads through pydantic's fields."""
    for field in path.split(".") if isinstance(path, str) else [path]:
        _require_field(where, "correlate_by", field, message_types)
        described = [getattr(each, "__pydantic_fields__", {}).get(field) for each in message_types]
        message_types = [
            each for it in described if it for each in members(it.annotation) if each is not type(None)
        ]
        if not message_types or Any in message_types or not any(map(is_model, message_types)):
            return


def _require_field(where: str, option: str, field: Any, message_types: Iterable[type]) -> None:
    if not isinstance(field, str) or not any(has_field(each, field) for each in message_types):
        names = ", ".join(each.__name__ for each in message_types)
        raise SagaDefinitionError(f"{where} has {option}={field!r}, which is no field of {names}")


def _check_order(saga: str, undos: Mapping[type, Undo]) -> None:
    try:
        graphlib.TopologicalSorter({each: undo.mark.after for each, undo in undos.items()}).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(each.__name__ for each in error.args[1])
        raise SagaDefinitionError(f"{saga}'s compensations wait for each other in a cycle: {cycle}") from None


def _missing(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return ": " + ", ".join(str(each["loc"][0]) for each in error.errors() if each["loc"])
    return f": {error}" if isinstance(error, TypeError) else f"; building it raised {type(error).__name__}"


def check_data(saga: type, data_type: type, codec: Codec) -> None:
    what = f"{saga.__name__}'s data, {data_type.__name__},"
    try:
        data = data_type()
    except Exception as error:
        raise SagaDefinitionError(f"{what} needs a default for every field{_missing(error)}") from None
    codec.store(data, what, SagaDefinitionError)
