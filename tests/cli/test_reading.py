import os
import pty
import re
from contextlib import closing, suppress

import apsw
import pytest

from tests.cli.driving import APP, AWKWARD, AWKWARD_AS_SHOWN, STORE, on_shop, process, run_process
from tests.cli.shop import OrderCancelled, pay


def test_list_shows_every_state_newest_first_without_the_applications_code(chronicle, shop):
    rows = chronicle("list", "--json", *STORE).rows
    assert [(row["saga"], row["saga_id"], row["state"], row["needs_attention"]) for row in rows] == [
        ("OrderSaga", "early", None, False),
        ("OrderSaga", "open", "pending", False),
        ("OrderSaga", "stuck", "compensation_failed", True),
        ("OrderSaga", "refunded", "rejected", False),
        ("OrderSaga", "shipped", "completed", False),
    ]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("--needs-attention", "stuck"),
        ("--state Pending,unstarted --state completed", "early open shipped"),
        ("--older-than 30d --oldest-first", "shipped refunded"),
        ("--newer-than P20D --saga OrderSaga", "early open"),
    ],
)
def test_list_filters(chronicle, shop, filters, expected):
    assert chronicle("list", "--json", *STORE, *filters.split()).ids == expected.split()


def test_list_says_when_it_left_sagas_out_and_all_pages_through_them(chronicle, shop, monkeypatch):
    monkeypatch.setattr("chronicle_py.cli.opening.PAGE", 2)
    some = chronicle("list", "--json", "--limit", 3, *STORE)
    assert (some.ids, "--all" in some.err) == (["early", "open", "stuck"], True)
    everything = chronicle("list", "--json", "--all", *STORE)
    assert (len(set(everything.ids)), everything.err) == (5, "")


def test_the_table_gives_age_value_and_the_reason_for_attention(chronicle, shop):
    _, row = chronicle("list", "--needs-attention", *STORE).out.splitlines()
    assert re.split(" {2,}", row) == [
        *("OrderSaga", "stuck", "compensation_failed", "25d", "1,250.50"),
        "! undo_failed (PaymentDue): ConnectionError: the bank is down",
    ]


def test_show_gives_the_timeline_and_commands_that_settle_the_case(chronicle, shop):
    shown = chronicle("show", "OrderSaga", "stuck", *STORE).out
    timeline = shown.partition("Timeline (UTC)\n")[2].partition("\n\n")[0]
    assert [re.split(" {2,}", line)[2:4] for line in timeline.splitlines()] == [
        ["OrderPlaced", "succeeded"],
        ["PaymentDue", "succeeded"],
        ["OrderCancelled", "failed"],
        ["PaymentDue", "undo failed"],
        ["OrderPlaced", "undone"],
    ]
    [suggested] = re.findall("chronicle (resolve .*)", shown)
    assert "is rejected" in chronicle(*suggested.replace("MODULE:NAME", APP[1]).split()).out


def test_show_lists_timers(chronicle, bank):
    on_shop(bank, lambda coordinator: pay(coordinator, "timed", expires_in=3600))
    assert re.search("OrderCancelled +timer, due", chronicle("show", "OrderSaga", "timed", *STORE).out)


def test_show_gives_the_same_json_with_and_without_the_application(chronicle, shop):
    [view] = chronicle("show", "OrderSaga", "stuck", "--json", *STORE).rows
    assert view["effects"][1]["message"] == {"order_id": "stuck", "amount": 1250.5}
    assert view["attention"][0]["error"] == {"type": "ConnectionError", "message": "the bank is down"}
    assert chronicle("show", "OrderSaga", "stuck", "--json", *APP).rows == [view]


def test_stats_gives_the_five_signals(chronicle, shop):
    shown = chronicle("stats", "--window", "60d", *STORE).out
    assert re.findall(r"^(\w[\w ]+): (\S+)", shown, re.MULTILINE) == [
        ("Need a person", "1"),
        ("Compensating", "1"),
        ("Effects in doubt", "1"),
        ("Undo retries", "1"),
        ("Failure to safe end", "0ms"),
    ]
    assert re.search("7d or more +1 +■+ +1,250.50", shown)
    [stats] = chronicle("stats", "--window", "60d", "--json", *STORE).rows
    assert stats["undo_retries"] == [{"service": "payments", "error": "ConnectionError", "count": 1}]
    [refund] = stats["in_doubt"]
    assert re.search(f"{refund['effect_key']} +{refund['compensation_key']}", shown)


def test_an_empty_store_has_nothing_to_list_and_no_signals(chronicle, bank):
    on_shop(bank, lambda coordinator: coordinator.saga_names())
    assert chronicle("list", *STORE) == (0, "", "No sagas found.\n")
    assert re.findall(r": (\S+)", chronicle("stats", *STORE).out) == ["0", "0", "0", "0", "-"]


def test_a_corrupt_saga_is_listed_shown_and_fails_the_check(chronicle, shop):
    with closing(apsw.Connection("shop.db")) as database:
        database.execute("UPDATE chronicle_state SET body = x'00' WHERE saga_id = 'open'")
    for command in ["list"], ["show", "OrderSaga", "open"], ["check", *APP]:
        assert "is corrupt" in chronicle(*command, *STORE).out


@pytest.fixture
def awkward(bank):
    async def fill(coordinator):
        await pay(coordinator, AWKWARD, then=OrderCancelled, comment=AWKWARD)
        await coordinator.assign("OrderSaga", AWKWARD, AWKWARD, by=AWKWARD, note=AWKWARD)

    bank.go_down(AWKWARD)
    on_shop(bank, fill)


@pytest.mark.parametrize(
    "command", [["list"], ["stats"], ["show", "OrderSaga", AWKWARD], ["retry", "OrderSaga", AWKWARD, *APP]]
)
def test_control_characters_and_markup_are_shown_as_text(chronicle, awkward, command):
    ran = chronicle(*command, *STORE)
    assert AWKWARD_AS_SHOWN in ran.out
    assert (ran.out + ran.err).replace("\n", "").isprintable()


def test_json_keeps_awkward_text_exactly_and_escaped(chronicle, awkward):
    ran = chronicle("list", "--json", *STORE)
    assert ran.ids == [AWKWARD]
    assert ran.out.strip().isprintable()


def on_terminal(*arguments):
    screen, terminal = pty.openpty()
    shown = b""
    with process(*arguments, stdout=terminal, env={"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "80"}):
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return shown.decode()


def test_a_narrow_terminal_gets_colour_and_whole_ids_but_none_of_the_stored_codes(awkward):
    shown = on_terminal("list", *STORE)
    assert "\x1b[31mcompensation_failed" in shown
    assert "\x1b[2J" not in shown
    _, row, problem = shown.splitlines()
    assert AWKWARD_AS_SHOWN in row
    assert "undo_failed" in problem


def test_a_terminal_that_knows_only_ascii_gets_escapes(bank):
    on_shop(bank, lambda coordinator: pay(coordinator, "zamówienie"))
    assert "zam\\xf3wienie" in run_process("list", *STORE, env={"PYTHONIOENCODING": "ascii"}).out


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe_is_no_traceback(shop, form):
    reader, writer = os.pipe()
    os.close(reader)
    ran = run_process("list", *form, *STORE, stdout=writer)
    os.close(writer)
    assert ran.err == ""
