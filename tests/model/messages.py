"""Messages that say what their handlers and undos are to do."""

from typing import Literal

from pydantic import BaseModel

from chronicle_py import Step

# Time passes in hundreds of seconds, so that none of these ends just as something else happens.
LEASE = 250
TIMER = 150
DEADLINE = 550
RETRY_PAUSE = 350
HANDLER_TRIES = 3
UNDO_TRIES = 2
CODE = "the value to associate"


class Orders(BaseModel):
    tag: str
    flaky: int = 0
    """So many attempts raise a transient error."""
    outage: bool = False
    """Those attempts, and the undo's that fail, raise a ConnectionError instead."""
    then: Literal["return", "complete", "reject", "raise", "decline", "schedule", "unschedule"] = "return"
    undo_fails: int = 0
    undo_refuses: bool = False
    """The undo's first attempt raises CompensationRejected."""
    undo_finds_nothing: int = 0
    """Up to this attempt, the undo leaves no trace."""


class Leg(Orders, Step[str]):
    """Its undo takes an optional result."""


class Message(Orders):
    legs: tuple[Leg, ...] = ()
    associates: bool | None = None
    """False to dissociate."""


class Start(Message):
    """Its undo lets a late one pass."""


class Pay(Message):
    """Its undo takes an optional result, and undoes a late one."""


class Ship(Message):
    """Its undo requires a result, and says nothing of a late one."""


class Hold(Message):
    """Its undo waits for a `Released`, and lets a late one pass."""


class Charge(Message):
    """Its handler has a `retry` with long pauses, and runs no steps. Its undo has no `retry`."""


class Gift(Message):
    """Its undo is independent, has no `retry` and changes no data."""


class Tally(Message):
    """Its handler is pure."""


class Note(Message):
    """It has no undo."""


class Webhook(Message):
    """It finds the saga by association, and has no undo."""

    code: str = CODE


class Alarm(Message):
    """The timer. It has no undo."""


class Released(BaseModel):
    tag: str


class Told(BaseModel):
    tag: str


def alarm_for(message):
    return Alarm(tag=f"{message.tag}!", then="reject" if message.undo_fails else "return")
