"""Messages that say what their handlers and undos are to do."""

from typing import Literal

from pydantic import BaseModel

from chronicle_py import Step

LEASE = 250
TIMER = 150
DEADLINE = 550
UNDO_TRIES = 2


class Orders(BaseModel):
    tag: str
    flaky: int = 0
    """So many attempts raise a transient error."""
    then: Literal["return", "complete", "reject", "raise", "decline", "schedule", "unschedule"] = "return"
    undo_fails: int = 0
    undo_refuses: bool = False
    """The undo's first attempt raises CompensationRejected."""


class Leg(Orders, Step[str]):
    """Its undo takes an optional result."""


class Message(Orders):
    legs: tuple[Leg, ...] = ()


class Start(Message):
    """Its undo lets a late one pass."""


class Pay(Message):
    """Its undo takes an optional result, and undoes a late one."""


class Ship(Message):
    """Its undo requires a result, and says nothing of a late one."""


class Hold(Message):
    """Its undo waits for a `Released`, and lets a late one pass."""


class Note(Message):
    """It has no undo."""


class Alarm(Message):
    """The timer. It has no undo."""


class Released(BaseModel):
    tag: str


class Told(BaseModel):
    tag: str


def alarm_for(message):
    return Alarm(tag=f"{message.tag}!", then="reject" if message.undo_fails else "return")
