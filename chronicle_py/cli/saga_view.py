"""One saga, in the terminal."""

import shlex

from rich.text import Text

from chronicle_py import Attention, Effect, SagaView, Timer, UnsentMessage
from chronicle_py.cli.output import STYLES, Cell, coloured, heading, plain, print_table, remark, say
from chronicle_py.presentation.outcomes import lacks_worker
from chronicle_py.presentation.text import (
    age,
    amount,
    error_text,
    json_text,
    lines,
    one_line,
    shorten,
    state_of,
    timestamp,
)
from chronicle_py.presentation.timeline import timeline

_LONGEST_VALUE = 300


def print_saga(view: SagaView) -> None:
    print_state(view)
    facts = {
        "Started": timestamp(view.created_at),
        "Waiting for" if view.attention else "In this state": age(view.since),
        "Version": str(view.version),
        "Value": amount(view.value),
        "Error": one_line(error_text(view.error)),
        "Data": _value(view.data),
    }
    print_table(("", ""), [(plain(name, "dim"), fact) for name, fact in facts.items() if fact])
    if view.encrypted:
        say("It is encrypted. To read it, pass an --app whose cipher has its key.", "yellow")
        print_attention(view)
        return
    if view.read_error:
        say(f"This code can't read all of it: {one_line(str(view.read_error))}", "yellow")
    heading("Effects")
    for effect in view.effects:
        _print_effect(effect)
    heading("Timeline (UTC)")
    print_table(
        [""] * 5,
        [
            (
                plain(f"{each.at:%Y-%m-%d %H:%M:%S.%f}"[:-3], "dim"),
                *(str(each.sequence or ""), each.subject, plain(each.what, STYLES[each.tone])),
                one_line(each.detail),
            )
            for each in timeline(view)
        ],
    )
    waiting = [_waiting_row(each, f"timer, due {timestamp(each.due_at)}") for each in view.timers]
    waiting += [_waiting_row(each, f"unsent for {age(each.published_at)}") for each in view.unsent]
    if waiting:
        heading("Timers and unsent messages")
        print_table([""] * 4, waiting)
    print_attention(view)


def print_state(view: SagaView) -> None:
    owner = f", owned by {view.owner}" if view.owner else ""
    name = plain(f"{view.saga} {view.saga_id}", "bold")
    say(Text.assemble(name, " is ", coloured(state_of(view)), plain(owner)))
    if lacks_worker(view):
        remark("It has work that is due, and that no worker has taken.")


def print_attention(view: SagaView) -> None:
    for case in view.attention:
        subject = f" (#{case.sequence} {case.name})" if case.sequence else ""
        heading(f"Needs attention: {case.reason}{subject}, for {age(case.since)}")
        if case.error:
            for line in lines(error_text(case.error)):
                say(f"  {line}", "red")
        say(f"  {case.advice}")
        for action in case.actions:
            say(f"    {_command(view, case, action)}", "cyan")


def _command(view: SagaView, case: Attention, action: str) -> str:
    last = {"retry": [], "reject": ["REASON"]}.get(action, [str(case.sequence)])
    end_of_options = ["--"] if view.saga_id.startswith("-") else []
    words = [
        action,
        "--app",
        "MODULE:NAME",
        "--expect",
        str(view.version),
        *end_of_options,
        view.saga,
        view.saga_id,
        *last,
    ]
    return shlex.join(["chronicle", *words])


def _print_effect(effect: Effect) -> None:
    details = {
        "message": _value(effect.message),
        "result": _value(effect.result),
        "key": effect.effect_key,
        "attempts": str(effect.attempts) if effect.attempts > 1 else "",
        "undo key": effect.compensation_key,
        "undo attempts": str(effect.compensation_attempts) if effect.compensation_attempts > 1 else "",
        "answer due" if effect.awaiting_confirmation else "next try": effect.due_at
        and timestamp(effect.due_at),
        "evidence": _value(effect.evidence),
    }
    indent = "" if effect.parent is None else "    "
    outcomes = [coloured(each) for each in (effect.status, effect.compensation) if each]
    outcomes += [plain("in doubt", "red")] if effect.in_doubt else []
    say(plain(f"{indent}#{effect.sequence} {effect.name}  ") + Text(", ").join(outcomes))
    for name, text in details.items():
        if text:
            say(Text.assemble((f"{indent}    {name:<14}", "dim"), plain(text)))


def _waiting_row(waiting: Timer | UnsentMessage, when: str) -> list[Cell]:
    return [str(waiting.sequence), waiting.name, when, _value(waiting.message)]


def _value(value: object) -> str:
    return "" if value is None else shorten(json_text(value), _LONGEST_VALUE)
