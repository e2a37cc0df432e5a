import sys

import pytest

from tests.cli.driving import APP, STORE

OPENERS = [
    "list",
    "stats",
    "show OrderSaga 1",
    "assign OrderSaga 1 support",
    "purge --older-than 1d --yes",
    "dashboard --port 0",
    *(f"{each} {' '.join(APP)}" for each in ("check", "retry OrderSaga 1", "reject OrderSaga 1 why --yes")),
    *(f"{each} OrderSaga 1 3 {' '.join(APP)}" for each in ("resolve", "accept")),
]


@pytest.mark.parametrize("command", OPENERS)
def test_a_mistyped_path_is_named_and_not_created(chronicle, tmp_path, command):
    assert "sgas.db" in chronicle(*command.split(), "--store", "sqlite:///sgas.db").refusal
    assert [*tmp_path.iterdir()] == []


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("lsit", "lsit"),
        ("list --colour", "--colour"),
        ("list --limit 0", "--limit"),
        ("list --state done", "no state 'done'; the states are"),
        ("list --saga Order", "no saga named 'Order'; it has: OrderSaga"),
        ("list --older-than soon", "'soon' is not a duration"),
        ("show OrderSaga", "ID"),
        ("show OrderSaga \x1b[2J", "no OrderSaga with the id '\\x1b[2J'"),
        ("show OrderSaga " + "x" * 600, "512 bytes"),
        ("retry OrderSaga stuck", "--app"),
        (f"resolve OrderSaga stuck three {' '.join(APP)}", "SEQUENCE"),
        (f"resolve OrderSaga stuck 1 {' '.join(APP)}", "already compensated"),
        (f"reject OrderSaga shipped why --yes {' '.join(APP)}", "has completed"),
        ("purge --yes", "--older-than"),
        ("purge --yes --older-than 30", "'30' is not a duration"),
        ("purge OrderSaga stuck --yes", "is compensation_failed, and was not purged"),
        ("purge OrderSaga missing --yes", "no OrderSaga with the id 'missing'"),
        ("check --app shop.py", "module:name"),
        ("check --app nowhere:app", "No module named 'nowhere'"),
        ("check --app tests.cli.shop:nothing", "no attribute 'nothing'"),
        ("check --app os:getcwd", "gives a str"),
        ("check --app tests.cli.shop:pay", "TypeError"),
    ],
    ids=lambda text: text[:40],
)
def test_a_user_error_is_one_line_that_names_the_cause(chronicle, shop, command, cause):
    ran = chronicle(*command.split(" "), *STORE)
    assert cause in ran.refusal
    assert ran.out == ""


def test_the_store_comes_from_the_environment_unless_one_is_given(chronicle, shop, monkeypatch):
    assert "CHRONICLE_STORE" in chronicle("list").refusal
    monkeypatch.setenv("CHRONICLE_STORE", STORE[1])
    assert len(chronicle("list", "--json").ids) == 5
    assert "other.db" in chronicle("list", "--store", "sqlite:///other.db").refusal


def test_an_empty_store_option_does_not_fall_back_on_the_applications(chronicle, shop):
    assert "empty" in chronicle("purge", "--older-than", "0", "--yes", "--store", "", *APP).refusal


def test_the_dashboard_names_its_missing_extra(chronicle, shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "chronicle-saga[dashboard]" in chronicle("dashboard", *STORE).refusal


def test_no_arguments_gives_the_help(chronicle):
    ran = chronicle()
    assert (ran.status, "Usage: chronicle" in ran.out) == (0, True)
