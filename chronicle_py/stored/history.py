"""The log, folded into what became of each message. It needs no saga class."""

from chronicle_py.errors import Failure
from chronicle_py.stored.entries import Entry, Proof, UndoKind
from chronicle_py.views import AttentionReason, CompensationStatus, EffectStatus

SETTLED = (CompensationStatus.COMPENSATED, CompensationStatus.ACCEPTED_RESIDUAL_EFFECT)
WITH_A_PERSON = (CompensationStatus.COMPENSATION_REJECTED, CompensationStatus.MANUAL_RESOLUTION_REQUIRED)


class Logged:
    """One message or step."""

    attempts = 0
    error: Failure | None = None
    result: bytes | None = None
    """None unless the handler returned."""
    ending: Entry | None = None
    ended = 0
    """The position of the latest entry about the handler."""
    proof: Proof | None = None
    late: str | None = None

    compensation: CompensationStatus | None = None
    reason: AttentionReason | None = None
    undo_attempts = 0
    undo_tries = 0
    """The attempts since an operator last asked for a retry."""
    undo_failures = 0
    undo_error: Failure | None = None
    undo_unanswered = False
    """The latest attempt has not returned."""
    awaiting = False
    due: int | None = None
    evidence: bytes | None = None
    service: str | None = None
    times_doubted = 0
    decided: int = 0
    """The position of the latest entry about the undo."""
    settled_at: int | None = None

    def __init__(self, sequence: int, entry: Entry, payload: bytes, status: EffectStatus) -> None:
        self.sequence = sequence
        self.entry = entry
        self.name = entry["name"]
        self.payload = payload
        self.status = status
        self.trail = [entry]

    def owes(self, undo: UndoKind | None) -> bool:
        """Whether a rejection has to settle this effect, given its kind of undo."""
        if self.compensation is not None:
            return True
        if undo is None:
            return False
        if self.status is EffectStatus.IGNORED:
            return self.late == "undo"
        if not self.attempts or self.status is EffectStatus.RUNNING or self.proof == "no_effect":
            return False
        return not (self.proof == "declined" and undo == "needs_result")

    @property
    def undecided(self) -> bool:
        """A late message that a person has to rule on."""
        return self.late == "ask" and self.compensation is None and self.status is EffectStatus.IGNORED


class History:
    """A fold of part of a log passes over entries about messages from before that part."""

    def __init__(self) -> None:
        self.effects: dict[int, Logged] = {}
        self.steps: dict[int, list[Logged]] = {}
        """By the sequence of their parent."""
        self.scheduled: dict[int, tuple[Entry, bytes]] = {}
        self.published: dict[int, tuple[Entry, bytes]] = {}
        self.acts: list[Entry] = []

    def apply(self, position: int, entry: Entry, payload: bytes) -> None:
        match entry["kind"]:
            case "started":
                self._start(Logged(position, entry, payload, EffectStatus.RUNNING))
            case "received":
                self.effects[position] = Logged(position, entry, payload, EffectStatus.PARKED)
            case "scheduled":
                self.scheduled[position] = entry, payload
            case "published":
                self.published[position] = entry, payload
            case "act":
                self.acts.append(entry)
            case "hook":
                pass
            case kind:
                if (effect := self.effects.get(entry["of"])) is not None:
                    effect.trail.append(entry)
                    if kind in ("ended", "resumed", "setback"):
                        self._go_forward(effect, entry, payload)
                        effect.ended = position
                    else:
                        _go_back(effect, entry, payload)
                        effect.decided = position

    def origin(self, effect: Logged) -> Entry:
        """The entry with the effect's message id and metadata. A step has its parent's."""
        return self.effects.get(effect.entry.get("parent", 0), effect).entry

    def _start(self, effect: Logged) -> None:
        effect.attempts = 1
        if parked := self.effects.pop(effect.entry.get("replaces", 0), None):
            effect.trail.insert(0, parked.entry)
        if "parent" in effect.entry:
            self.steps.setdefault(effect.entry["parent"], []).append(effect)
        self.effects[effect.sequence] = effect

    def _go_forward(self, effect: Logged, entry: Entry, payload: bytes) -> None:
        effect.error = entry.get("error")
        if entry["kind"] == "resumed":
            effect.attempts += 1
            effect.status = EffectStatus.RUNNING
        elif entry["kind"] == "setback":
            effect.status = EffectStatus.INTERRUPTED
            effect.ending = effect.proof = None
        else:
            effect.ending = entry
            effect.status = entry["status"]
            effect.result = payload if entry.get("returned") else None
            effect.proof = entry.get("proof")
            effect.late = entry.get("late")
            if effect.status is EffectStatus.IGNORED:
                effect.attempts = 0
            # Steps still in flight end with their handler.
            for step in self.steps.get(effect.sequence, ()):
                if step.ending is None:
                    step.status = EffectStatus.INTERRUPTED
                    step.ending = {"at": entry["at"], "writer": entry["writer"]}


def _go_back(effect: Logged, entry: Entry, payload: bytes) -> None:
    kind = entry["kind"]
    effect.compensation = entry.get("compensation", CompensationStatus.COMPENSATION_PENDING)
    effect.settled_at = entry["at"] if effect.compensation in SETTLED else None
    effect.reason = entry.get("reason")
    effect.due = entry.get("due")
    effect.awaiting = kind == "undo_returned" and effect.due is not None
    if "error" in entry or effect.compensation is CompensationStatus.COMPENSATED:
        effect.undo_error = entry.get("error")
    match kind:
        case "undo_started":
            effect.undo_attempts += 1
            effect.undo_tries += 1
            effect.undo_unanswered = True
            effect.service = entry.get("service")
        case "undo_failed":
            effect.undo_failures += 1
        case "undo_returned":
            effect.evidence = payload
            effect.undo_error = None
            effect.undo_unanswered = False
        case "undo_reopened":
            effect.undo_tries = effect.undo_failures = 0
        case "doubted":
            effect.times_doubted += 1
            effect.undo_attempts = max(effect.undo_attempts, 1)
            effect.undo_tries = effect.undo_failures = 0
            effect.proof = None
