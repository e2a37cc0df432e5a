"""Reads the signatures of a saga's decorated methods."""

import inspect
import types
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter
from typing import (
    Annotated,
    Any,
    Generic,
    Never,
    NoReturn,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import BaseModel

from chronicle_py.context import SagaContext
from chronicle_py.definition.decorators import Mark, UndoMark, hidden_methods, mark_of
from chronicle_py.errors import SagaDefinitionError
from chronicle_py.saga import Saga
from chronicle_py.stored.codec import is_model

HOOK_TIMEOUT = 60
UNSTATED: Any = Parameter.empty
TMark = TypeVar("TMark", bound=Mark, covariant=True)


@dataclass(frozen=True, eq=False)
class Method(Generic[TMark]):
    name: str
    mark: TMark
    message_types: tuple[type, ...]
    is_async: bool
    positional: tuple[str, ...]
    """What it takes, in order: "message", "context" and "result"."""
    keywords: tuple[tuple[str, str], ...] = ()
    """What it takes by keyword, as (name, role)."""
    returns: Any = UNSTATED
    result_type: Any = UNSTATED
    needs_result: bool = False

    @cached_property
    def needs_pass(self) -> bool:
        """Whether even a caller's call must wait for something first: a thread or a throttle."""
        return not self.is_async or self.mark.throttle is not None

    @cached_property
    def is_simple(self) -> bool:
        return not self.needs_pass and self.mark.timeout is None


def decorated_methods(saga: type) -> Iterator[Method[Mark]]:
    for base in saga.__mro__:
        for name in hidden_methods(base):
            raise SagaDefinitionError(
                f"{base.__name__}.{name} would never be called: a later method has its name, or a decorator "
                "above Chronicle's does not use functools.wraps"
            )
    for name in dict.fromkeys(name for base in reversed(saga.__mro__) for name in vars(base)):
        versions = [vars(base)[name] for base in saga.__mro__ if name in vars(base)]
        function = versions[0]
        # An override keeps the mark of the method that it overrides.
        mark = next(filter(None, map(mark_of, versions)), None)
        if mark is not None and name in vars(Saga):
            raise SagaDefinitionError(f"{saga.__name__}.{name} hides Saga's own `{name}`; rename it")
        if mark is not None:
            yield _read(f"{saga.__name__}.{name}", name, function, mark)
        elif name.startswith(("handle", "compensate")) and _takes_message(function):
            raise SagaDefinitionError(
                f"{saga.__name__}.{name} takes a message but would never be called. "
                "Decorate it with @starts, @handles or @compensates, or rename it."
            )


def hook_method(name: str, function: Any) -> Method[Mark]:
    takes = ("context",) if len(inspect.signature(function).parameters) > 1 else ()
    return Method(name, Mark(timeout=HOOK_TIMEOUT), (), inspect.iscoroutinefunction(function), takes)


def _read(where: str, name: str, function: Any, mark: Mark) -> Method[Mark]:
    if not inspect.isfunction(function):
        raise SagaDefinitionError(f"{where} must be an ordinary method, plain or async")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise SagaDefinitionError(f"{where} has a yield, so calling it would not run it")
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())[1:]
    if not parameters or parameters[0].annotation is UNSTATED:
        raise SagaDefinitionError(f"{where} needs a type annotation on its first parameter, the message")

    def resolve(annotation: Any) -> Any:
        try:
            return _resolve(annotation, function, mark.scope)
        except Exception as error:
            raise SagaDefinitionError(f"{where} has an annotation that can't be resolved: {error}") from None

    message_types = members(resolve(parameters[0].annotation))
    if not all(map(is_model, message_types)) or BaseModel in message_types:
        raise SagaDefinitionError(
            f"{where} must annotate its message as a pydantic model or dataclass of your own, or a union, "
            f"not {parameters[0].annotation!r}"
        )
    roles = {"message": parameters[0], **_roles(where, parameters[1:], isinstance(mark, UndoMark))}
    result = roles.get("result")
    result_type = resolve(result.annotation) if result else UNSTATED
    returns = resolve(signature.return_annotation)
    optional = {UNSTATED, Any, object, type(None)}
    needs_result = bool(result and result.default is UNSTATED and optional.isdisjoint(members(result_type)))
    return Method(
        name,
        mark,
        message_types,
        inspect.iscoroutinefunction(function),
        tuple(role for role, each in roles.items() if each.kind is not Parameter.KEYWORD_ONLY),
        tuple((each.name, role) for role, each in roles.items() if each.kind is Parameter.KEYWORD_ONLY),
        UNSTATED if returns in (NoReturn, Never) else returns,
        result_type,
        needs_result,
    )


def _roles(where: str, parameters: list[Parameter], is_undo: bool) -> dict[str, Parameter]:
    roles: dict[str, Parameter] = {}
    for parameter in parameters:
        if parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            continue
        untyped_second = parameter.annotation is UNSTATED and not roles and parameter.name != "result"
        if parameter.name == "context" or "SagaContext" in str(parameter.annotation) or untyped_second:
            role = "context"
        elif is_undo and (parameter.name == "result" or parameter.default in (UNSTATED, None)):
            role = "result"
        elif parameter.default is not UNSTATED:
            continue
        else:
            role = "message"
        if role == "message" or role in roles:
            takes = "the message, context and result" if is_undo else "the message and context"
            raise SagaDefinitionError(f"{where} can't be given {parameter.name!r}; it can take {takes}")
        roles[role] = parameter
    if any(each.default is not UNSTATED and each not in roles.values() for each in parameters):
        # Past a parameter that keeps its default, positions no longer line up.
        return {role: each.replace(kind=Parameter.KEYWORD_ONLY) for role, each in roles.items()}
    return roles


def _resolve(annotation: Any, function: Any, scope: dict[str, Any]) -> Any:
    """One annotation alone, since the others may name what is imported only for type checkers."""
    holder = types.SimpleNamespace(__annotations__={"it": annotation})
    return get_type_hints(holder, inspect.unwrap(function).__globals__, scope, include_extras=True)["it"]


def members(annotation: Any) -> tuple[Any, ...]:
    """The alternatives of a union, or the one type that is none."""
    if type(annotation).__name__ == "TypeAliasType":
        return members(annotation.__value__)
    if get_origin(annotation) is Annotated:
        return members(get_args(annotation)[0])
    if get_origin(annotation) in (Union, types.UnionType):
        return tuple(member for argument in get_args(annotation) for member in members(argument))
    return (annotation,)


def _takes_message(function: Any) -> bool:
    if not inspect.isfunction(function):
        return False
    parameters = list(inspect.signature(function).parameters.values())[1:]
    if not parameters:
        return False
    if parameters[0].name == "message":
        return True
    try:
        annotation = _resolve(parameters[0].annotation, function, {})
    except Exception:
        return True
    return annotation is not SagaContext and any(map(is_model, members(annotation)))
