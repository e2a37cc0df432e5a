"""A wrong definition is refused, by name, no later than the coordinator's construction."""

from dataclasses import dataclass

import pytest
from pydantic import BaseModel, Field, SecretStr, create_model

import chronicle_py
from chronicle_py import (
    ChronicleError,
    Retry,
    Saga,
    SagaContext,
    SagaCoordinator,
    SagaDefinitionError,
    compensates,
    formerly,
    handles,
    starts,
)
from tests.engine.orders import Noted, OrderSaga, Paid, Placed


class Valid(Saga):
    correlate_by = "order_id"

    @starts
    async def begin(self, message: Placed): ...


def taking(annotation):
    async def method(self, message: annotation, context: SagaContext): ...

    return method


def saga_with(**members):
    return type("Faulty", (Valid,), members)


def saga_keeping(data):
    class Faulty(Saga[data]):
        begin = starts(taking(Placed))

    return Faulty


def build(*sagas, **options):
    return SagaCoordinator(sagas, **{"store": "memory://"} | options)


async def unannotated(self, message): ...


async def without_message(self): ...


async def with_stranger(self, message: Paid, context: SagaContext, gateway: int): ...


async def yielding(self, message: Paid):
    yield


@dataclass
class Basket:
    total: int


Login = create_model("Login", password=(SecretStr, SecretStr("")))
Hidden = create_model("Hidden", token=(str, Field("", exclude=True)))
Nested = create_model("Nested", logins=(list[Login], []))

FAULTS = {
    "no annotation": (lambda: saga_with(pay=handles(unannotated)), "pay.*annotation"),
    "no message": (lambda: saga_with(pay=handles(without_message)), "pay.*message"),
    "a dict for a message": (lambda: saga_with(pay=handles(taking(dict))), "pay.*model"),
    "any model for a message": (lambda: saga_with(pay=handles(taking(BaseModel))), "pay.*BaseModel"),
    "an unknown type": (lambda: saga_with(pay=handles(taking("Missing"))), "pay.*Missing"),
    "a parameter that nothing fills": (lambda: saga_with(pay=handles(with_stranger)), "gateway"),
    "a generator": (lambda: saga_with(pay=handles(yielding)), "pay.*yield"),
    "two handlers": (lambda: saga_with(again=handles(taking(Placed))), "Placed.*begin.*again"),
    "two handlers by a union": (lambda: saga_with(again=handles(taking(Paid | Placed))), "Placed"),
    "two undos": (
        lambda: saga_with(one=compensates(taking(Placed)), two=compensates(taking(Placed))),
        "Placed.*one.*two",
    ),
    "an undo with no handler": (lambda: saga_with(refund=compensates(taking(Paid))), "refund.*Paid"),
    "an undecorated handler": (lambda: saga_with(handle_payment=taking(Paid)), "handle_payment"),
    "an undecorated handle": (lambda: saga_with(handle=lambda self, message: None), "handle.*@handles"),
    "an undecorated undo": (lambda: saga_with(compensate_order=taking(Placed)), "compensate_order"),
    "two decorators": (lambda: saga_with(pay=starts(handles(taking(Paid)))), "two"),
    "a handler with a hook's name": (lambda: saga_with(on_rejected=handles(taking(Paid))), "on_rejected"),
    "a handler that hides complete": (lambda: saga_with(complete=handles(taking(Paid))), "complete"),
    "no start": (lambda: type("Faulty", (Saga,), {"pay": handles(taking(Paid))}), "Faulty.*@starts"),
    "model data with no default": (lambda: saga_keeping(create_model("Cart", total=int)), "Cart.*default"),
    "dataclass data with no default": (lambda: saga_keeping(Basket), "Basket.*default"),
    "a dict for data": (lambda: saga_keeping(dict), "data.*model"),
    "a secret in data": (lambda: saga_keeping(Login), "password"),
    "a nested secret": (lambda: saga_keeping(Nested), "logins.password"),
    "a secret in a message": (lambda: saga_with(login=handles(taking(Login))), "password"),
    "an excluded field": (lambda: saga_keeping(Hidden), "token"),
    "the class's correlate_by": (lambda: saga_with(correlate_by="orderId"), "orderId"),
    "a decorator's correlate_by": (lambda: saga_with(pay=handles(correlate_by="ref")(taking(Paid))), "ref"),
    "dedupe_by": (lambda: saga_with(pay=handles(dedupe_by="payment_id")(taking(Paid))), "payment_id"),
    "an unknown option": (lambda: handles(retries=3), "retries"),
    "an unknown if_missing": (lambda: handles(if_missing="drop"), "drop"),
    "a number for retry": (lambda: handles(retry=3), "Retry"),
    "no attempts": (lambda: Retry(attempts=0), "attempts"),
    "a negative timeout": (lambda: handles(timeout=-1), "timeout"),
    "an instance in transient": (lambda: saga_with(transient=(OSError(),)), "transient"),
    "an empty name": (lambda: saga_with(name=""), "name"),
    "an instance for a class": (lambda: Valid(), "class"),
    "dependencies and no factory": (lambda: OrderSaga, "factory"),
}


@pytest.mark.parametrize(("define", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_wrong_definition_is_refused_with_its_cause(define, cause):
    with pytest.raises(SagaDefinitionError, match=cause):
        build(define())


def test_helpers_that_take_no_message_may_be_named_like_handlers():
    def handle_error(self, error: Exception): ...

    saga = saga_with(handle_error=handle_error, handle_nothing=lambda self: None)

    assert build(saga).message_types == {"Placed": Placed}


def test_a_correlate_by_field_that_only_some_messages_have_is_allowed():
    class Ping(BaseModel): ...

    assert build(saga_with(ping=handles(taking(Ping)))).message_types == {"Placed": Placed, "Ping": Ping}


def test_two_sagas_with_one_name_are_refused():
    with pytest.raises(SagaDefinitionError, match="Valid"):
        build(Valid, saga_with(name="Valid"))


@pytest.mark.parametrize(
    "namesake", [create_model("Placed", order_id=str), formerly("Placed")(create_model("New", order_id=str))]
)
def test_two_message_types_with_one_name_are_refused_across_sagas(namesake):
    other = type("Other", (Saga,), {"begin": starts(taking(namesake))})

    with pytest.raises(SagaDefinitionError, match="Placed"):
        build(Valid, other)


def test_a_subclass_with_more_handlers_leaves_its_base_as_it_was():
    assert set(build(saga_with(note=handles(taking(Noted)))).message_types) == {"Placed", "Noted"}
    assert set(build(Valid).message_types) == {"Placed"}


@pytest.mark.parametrize(
    "option", [{"store": None}, {"lease": 0}, {"lease": "30"}, {"lock_timeout": float("nan")}], ids=str
)
def test_a_wrong_coordinator_option_is_named(option):
    with pytest.raises(SagaDefinitionError, match=next(iter(option))):
        build(Valid, **option)


def test_there_is_no_default_store():
    with pytest.raises(TypeError, match="store"):
        SagaCoordinator([Valid])


def test_every_exported_error_is_a_chronicle_error():
    exported = [getattr(chronicle_py, name) for name in chronicle_py.__all__]
    errors = [each for each in exported if isinstance(each, type) and issubclass(each, BaseException)]

    assert SagaDefinitionError in errors
    assert [error for error in errors if not issubclass(error, ChronicleError)] == []
