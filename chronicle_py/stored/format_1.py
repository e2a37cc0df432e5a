"""Reads format 1, which release 0.1.0 wrote. A record is upgraded by its next write; entries never are."""

from typing import Any

import msgspec
from pydantic_core import from_json, to_json

from chronicle_py.provider.records import LogEntry, Stream
from chronicle_py.rules.entries import NO_METADATA, AnyEntry, Entry, Named, Origin
from chronicle_py.rules.record import Record

Fields = dict[str, Any]


def record(old: Fields) -> Record:
    """Format 1 kept no time for a case, so each counts from the record's last write or change of state."""
    if old["format"] != 1:
        raise ValueError("It is not of format 1")
    updated, since = old["updated"], old["since"]
    new = _take(old, "life created updated since state length holder types seen timers owner value purged")
    new["unanswered"] = old.get("unreturned", ())
    if old.get("running"):
        new["running"] = {
            "sequence": old["running"],
            "name": "",
            "since": old["setback"][1] if old.get("setback") else updated,
            "key": old.get("running_key"),
            "attempts": old["attempts"],
            "harmless": old.get("harmless_attempts", 0),
            "in_flight": old.get("setback_attempt") != old["attempts"],
            "backoff": _backoff(old.get("setback"), updated),
        }
    if old.get("inbox"):
        never_started = updated if old.get("never_started") else None
        new["inbox"] = {
            "parked": old["inbox"],
            "start_by": old.get("start_by"),
            "never_started": never_started,
        }
    if old.get("error"):
        cases = [
            {"reason": reason, "since": since, "sequence": sequence, "name": name, "error": error}
            for reason, sequence, name, error in old.get("cases", ())
        ]
        new["rejection"] = _take(old, "error failed undo_due") | {
            "at": old["rejected_at"],
            "cases": cases,
            "case_count": len(cases),
            "settled_to": old["length"] if old["state"] == "rejected" else 0,
        }
    new["hooks"] = [
        {"sequence": sequence, "name": name, "since": since, "attempts": attempts, "in_flight": in_flight}
        | {"backoff": _backoff(failures, updated)}
        for sequence, name, attempts, failures, in_flight in old.get("hooks", ())
    ]
    if old.get("outbox"):
        first, last, due, sender, failures, skipped = old["outbox"]
        new["outbox"] = {"first": first, "last": last, "due": due, "sender": sender, "skipped": skipped}
        new["outbox"]["backoff"] = _backoff(failures, updated, gives_up=False)
    if old.get("unreadable"):
        new["cases"] = [
            {"reason": "unreadable", "since": updated, "error": ("UnreadableSaga", old["unreadable"])}
        ]
    return msgspec.convert(new, Record)


def entry(header: bytes) -> Entry:
    old: Fields = from_json(header)
    kind = old["kind"]
    new = _take(old, "of name undo replaces status returned error proof rejects late compensation reason due")
    new |= _take(old, "service by note detail key")
    new |= {"is": "attempt_failed" if kind == "setback" else kind, "at": old["at"], "writer": old["writer"]}
    if kind == "act":
        new["sequence"] = new.pop("of", None)
    if "parent" in old:
        new["place"] = _take(old, "parent call member size limit")
    upgraded: Entry = msgspec.convert(new, AnyEntry)
    if isinstance(upgraded, Named):
        metadata = msgspec.Raw(to_json(old["metadata"])) if "metadata" in old else NO_METADATA
        upgraded.origin = Origin(**_take(old, "message_id originator trace"), metadata=metadata)
    return upgraded


def inline(stream: Stream, rest: bytes) -> list[LogEntry]:
    lines, entries = rest.split(b"\n") if rest else [], []
    for place, header, payload in zip(lines[::3], lines[1::3], lines[2::3], strict=True):
        sequence, key = from_json(place)
        entries.append(LogEntry(stream, sequence, header + b"\n" + payload, key))
    return entries


def _backoff(old: list[Any] | None, updated: int, gives_up: bool = True) -> Fields | None:
    if old is None:
        return None
    error, since, failures, due, stuck = old
    due, flagged = None if stuck and gives_up else due, updated if stuck else None
    return {"error": error, "since": since, "failures": failures, "due": due, "flagged": flagged}


def _take(old: Fields, names: str) -> Fields:
    return {name: old[name] for name in names.split() if name in old}
