"""What is logged around a handler, and the one way in which a saga fails."""

from contextlib import suppress

import pytest

from chronicle_py import ChronicleError, Retry, TransientError, handles
from tests.engine.orders import HookedSaga, Noted, Paid, Placed, Receipt, names, redecorated, statuses


class Declined(Exception): ...


def swallow_rejection(saga):
    with suppress(Exception):
        saga.reject("declined")
    saga.complete()


def complete_and_raise(saga):
    saga.complete()
    raise Declined("declined")


FAILURES = {
    "reject with a reason": lambda saga: saga.reject("declined"),
    "reject with an exception": lambda saga: saga.reject(Declined("declined")),
    "reject with a transient exception": lambda saga: saga.reject(TransientError("declined")),
    "swallowed reject": swallow_rejection,
    "exception": Declined("declined"),
    "exception after complete": complete_and_raise,
}


async def test_a_message_is_in_the_store_before_its_handler_starts_and_its_data_only_after(start, world):
    shop, observer, gate = await start(), await start(), world.gate("reserve")
    sending = await gate.hold(shop.send(Placed(note="mine"), "m-1"))

    during = await observer.view()
    gate.opened.set()
    await sending
    after = await observer.view()

    assert (during.data.done, statuses(during)) == ([], [("Placed", "running")])
    assert (after.data.done, statuses(after)) == (["reserve"], [("Placed", "succeeded")])
    assert during.effects[0].effect_key == world.contexts("reserve")[0].effect_key


async def test_the_log_holds_a_message_as_it_arrived_whatever_its_handler_does_to_it(shop, world):
    world.script("charge", lambda saga: world.calls[-1].message.note.clear() or saga.reject("no"))

    await shop.send_all(Placed(), Paid(note=["tea"]))

    assert world.calls_of("refund")[0].message == (await shop.view()).effects[1].message == Paid(note=["tea"])


@pytest.mark.parametrize("failure", FAILURES.values(), ids=FAILURES)
async def test_every_failure_saves_the_data_runs_the_hook_compensates_and_returns(start, world, failure):
    shop = await start(HookedSaga)
    world.script("note", failure)

    result = await shop.send_all(Placed(), Paid(), Noted())

    done = ["reserve", "charge", "note", "on_rejected", "refund", "release", "on_compensated"]
    assert world.names() == result.data.done == (await shop.view()).data.done == done
    assert (result.outcome, result.state, str(result.error)) == ("handled", "rejected", "declined")
    assert (result.failed.message, result.failed.status, result.failed.error) == (
        Noted(),
        "failed",
        result.error,
    )
    assert (names(result.executed), names(result.compensated)) == (["Placed", "Paid"], ["Paid", "Placed"])
    assert isinstance(result.executed[1].result, Receipt)
    assert result.compensation_errors == []


async def test_the_error_is_the_exception_itself_here_and_a_stand_in_elsewhere(start, world):
    world.script("reserve", error := Declined("card 4242 declined"))

    result = await (await start()).send(Placed(), "m-1")
    other = await start()

    assert result.error is error is world.contexts("release")[0].error
    for stand_in in (await other.view()).error, (await other.send(Placed(), "m-1")).error:
        assert (type(stand_in).__name__, str(stand_in)) == ("Declined", "card 4242 declined")
        assert isinstance(stand_in, ChronicleError)


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    "error",
    [Unprintable(), Declined("nul \0 and half a pair \ud83d\n"), Declined("x" * 6_000_000)],
    ids=["unprintable", "unencodable", "huge"],
)
async def test_an_exception_with_awkward_text_still_rejects(shop, world, error, caplog):
    caplog.set_level("ERROR", "chronicle_py")
    world.script("reserve", error)

    assert (await shop.send(Placed())).state == "rejected"
    assert type((await shop.view()).error).__name__ == type(error).__name__


async def test_retries_in_place_each_get_fresh_data_a_fresh_message_and_the_same_key(start, world, clock):
    shop = await start(redecorated("charge", handles(retry=Retry(4, 1, max_delay=3))))
    world.script("charge", lambda saga: world.calls[-1].message.note.pop() / 0, OSError(), TransientError())

    result = await shop.send_all(Placed(), Paid(note=[1]))

    attempts = world.calls_of("charge")
    assert (result.outcome, result.error, result.data.done) == ("handled", None, ["reserve", "charge"])
    assert [(each.context.attempt, each.done_before) for each in attempts] == [
        (attempt, ["reserve"]) for attempt in (1, 2, 3, 4)
    ]
    assert attempts[1].message == Paid(note=[1])
    assert (world.effects("o-1"), clock.pauses) == (["reserve", "charge"], [1, 2, 3])


@pytest.mark.parametrize(
    ("failure", "attempts"),
    [(TransientError(), 3), (OSError(), 3), (KeyError(), 1), (lambda saga: saga.reject(OSError()), 1)],
    ids=["transient", "listed", "not listed", "reject"],
)
async def test_the_saga_is_rejected_when_retries_run_out_or_do_not_apply(start, world, failure, attempts):
    shop = await start(redecorated("charge", handles(retry=Retry(3, on=(OSError, ChronicleError)))))
    world.always("charge", failure)

    result = await shop.send_all(Placed(), Paid())

    assert (result.state, result.failed.attempts) == ("rejected", attempts)
    assert world.names() == ["reserve", *["charge"] * attempts, "refund", "release"]


async def test_a_timeout_is_retried_and_then_rejects(start, world):
    shop = await start(redecorated("charge", handles(retry=Retry(2), timeout=0.01)))
    world.always("charge", world.gate("charge"))

    result = await shop.send_all(Placed(), Paid())

    assert isinstance(result.error, TimeoutError)
    assert world.names() == ["reserve", "charge", "charge", "refund", "release"]
