"""`retry --all`, `assign --all`, and the filters that they share with `list`."""

import re
import shlex

import pytest

from tests.cli.driving import APP, STORE, on_shop
from tests.cli.shop import OrderCancelled, pay
from tests.support import doc_blocks


@pytest.fixture
def outage(shop, bank):
    """Two refunds have just failed, beside the old one of "stuck"."""

    async def fill(coordinator):
        await pay(coordinator, "new-1", 1, then=OrderCancelled)
        await pay(coordinator, "New-2", 2, then=OrderCancelled)
        await coordinator.assign("OrderSaga", "New-2", "finance")

    bank.go_down()
    on_shop(bank, fill)
    bank.come_back()


def refunds_once_a_worker_has_run(bank):
    on_shop(bank, lambda coordinator: coordinator.run_due())
    return sorted(bank.refunds[1:])


def test_retry_all_needs_no_application_and_says_what_it_skips(chronicle, outage, bank):
    ran = chronicle("retry", "--all", "--service", "payments", *STORE, typed="y\n")
    assert "Retry 2 cases?" in ran.err
    assert re.search("3 +25d +1,253.50 +OrderSaga +undo_failed +payments +ConnectionError", ran.out)
    assert "Recorded a retry of 2 cases.\nSkipped 1 case " in ran.out
    assert refunds_once_a_worker_has_run(bank) == [1, 2]


@pytest.mark.parametrize(("flags", "status"), [(["--dry-run", "--yes"], 0), ([], 1)])
@pytest.mark.parametrize("command", ["retry --all", "assign --all support"])
def test_nothing_is_recorded_in_a_dry_run_or_without_a_yes(chronicle, outage, command, flags, status):
    before = chronicle("list", "--json", *STORE).rows
    assert chronicle(*command.split(), *flags, *STORE).status == status
    assert chronicle("list", "--json", *STORE).rows == before


def test_the_manuals_commands_assign_the_unclaimed_and_retry_the_old(chronicle, outage, bank):
    [session] = doc_blocks("docs/cli.md", "sh")
    dry_run, assigned, retried = (
        chronicle(*shlex.split(line)[1:], "--json", *STORE).rows for line in session.splitlines()
    )
    assert dry_run == [{"retried": 2, "skipped_as_old": 1, "dry_run": True}]
    assert (assigned[0]["assigned"], retried[0]["retried"]) == (2, 3)
    assert chronicle("list", "--json", "--owner", "payments-team", *STORE).ids == ["new-1", "stuck"]
    assert refunds_once_a_worker_has_run(bank) == [1, 2, 1250.5]


def test_list_finds_by_cause_and_by_part_of_an_id(chronicle, outage):
    filters = "--reason undo_failed --error ConnectionError --id-contains NEW --oldest-first"
    assert chronicle("list", "--json", *filters.split(), *STORE).ids == ["new-1", "New-2"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("retry", "or --all"),
        ("retry OrderSaga stuck --dry-run", "go with --all"),
        ("retry OrderSaga stuck --all --yes", "no id"),
        ("retry --all --reason broken", "undo_failed"),
        ("retry --all --saga Order", "no saga named 'Order'"),
        ("assign OrderSaga stuck support --dry-run", "go with --all"),
        ("assign OrderSaga stuck support --all --yes", "no id"),
        ("list --association 7", "FIELD=VALUE"),
        ("resolve OrderSaga stuck 3 --expect 0", "has changed since you looked"),
    ],
)
def test_a_command_that_could_be_misread_changes_nothing(chronicle, shop, command, cause):
    before = chronicle("list", "--json", *STORE).rows
    assert cause in chronicle(*command.split(), *APP).refusal
    assert chronicle("list", "--json", *STORE).rows == before
