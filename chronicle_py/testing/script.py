"""What is to go wrong in a test, and a record of what happened. Both outlive crashes."""

from dataclasses import dataclass
from typing import Any, Literal

from chronicle_py import Activity, ChronicleError

WriteFault = Literal["crash_before", "crash_after", "lost_reply"]
Moment = Literal["before", "after", "crash"]

_TITLES = {
    "message": "the handler of {}",
    "step": "the step {}",
    "undo": "the undo of {}",
    "hook": "the hook {}",
    "publish": "the sending of {}",
}


class InjectedFailure(ChronicleError):
    """What a handler or an undo raises when a test makes it fail, and names no other error."""


class Crashed(ChronicleError):
    """The harness's process has crashed. Await `restart()`, and send again what was not answered."""


@dataclass
class Mishap:
    message_type: type
    in_undo: bool
    moment: Moment
    error: Exception | None = None
    times: int | None = 1

    def strikes(self, activity: Activity, moment: Moment) -> bool:
        kinds = ("undo",) if self.in_undo else ("message", "step")
        matches = activity.kind in kinds and isinstance(activity.message, self.message_type)
        return matches and moment == self.moment and self.times != 0


class Script:
    def __init__(self) -> None:
        self.mishaps: list[Mishap] = []
        self.write_faults: dict[int, WriteFault] = {}
        self.writes = 0
        self.attempts: list[Activity] = []
        self.timeline: list[str] = []
        self._returned: dict[tuple[str, str], Any] = {}

    def take(self, activity: Activity, moment: Moment) -> Mishap | None:
        mishap = next((each for each in self.mishaps if each.strikes(activity, moment)), None)
        if mishap is not None and mishap.times is not None:
            mishap.times -= 1
        return mishap

    def raise_if_due(self, activity: Activity, moment: Moment) -> None:
        if mishap := self.take(activity, moment):
            raise mishap.error or InjectedFailure(f"made to fail {moment} its code ran")

    def note_end(self, activity: Activity, error: Exception | None) -> None:
        context = activity.context
        again = f" (attempt {context.attempt})" if context.attempt > 1 else ""
        end = "ran" if error is None else f"raised {error!r}"
        self.timeline.append(f"{_TITLES[activity.kind].format(activity.name)} {end}{again}")
        if error is None:
            self._returned.setdefault((activity.kind, context.effect_key), activity.message)

    def returned(self, kind: str) -> list[Any]:
        """The messages whose activities of this kind have returned, once for each key."""
        return [message for (each, _), message in self._returned.items() if each == kind]
