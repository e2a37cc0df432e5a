import getpass
import re
import shlex

import pytest

from tests.cli.driving import APP, STORE, on_shop, run_process
from tests.cli.shop import OrderCancelled, PaymentDue, pay
from tests.support import doc_blocks


def view_of(bank, order):
    return on_shop(bank, lambda coordinator: coordinator.inspect("OrderSaga", order))


def stored_ids(chronicle):
    return set(chronicle("list", "--json", *STORE).ids)


@pytest.mark.parametrize("factory", ["create", "create_later"])
def test_retry_refunds_through_the_applications_own_dependencies(chronicle, shop, bank, factory):
    ran = chronicle("retry", "OrderSaga", "stuck", "--app", f"tests.cli.shop:{factory}")
    assert (ran.status, ran.out) == (0, "OrderSaga stuck is rejected\n")
    assert bank.refunds == [10, 1250.5]
    assert [(act.action, act.by) for act in view_of(bank, "stuck").acts] == [("retry", getpass.getuser())]


def test_a_retry_that_fails_again_says_why_without_a_traceback(shop, bank):
    bank.go_down("still\x1b[2J down")
    ran = run_process("retry", "OrderSaga", "stuck", *APP)
    assert "is compensation_failed" in ran.out
    assert "ConnectionError: still\\x1b[2J down" in ran.err
    assert "Traceback" not in ran.err


@pytest.mark.parametrize(
    ("action", "outcome"), [("resolve", "compensated"), ("accept", "accepted_residual_effect")]
)
def test_resolve_and_accept_settle_an_effect_without_moving_money(chronicle, shop, bank, action, outcome):
    ran = chronicle(action, "OrderSaga", "stuck", 3, "--by", "support", "--note", "ticket 7", "--json", *APP)
    assert ran.rows[0]["state"] == "rejected"
    view = view_of(bank, "stuck")
    assert view.effects[1].compensation == outcome
    assert [(act.action, act.by, act.note) for act in view.acts] == [(action, "support", "ticket 7")]
    assert bank.refunds == [10]


def test_an_act_runs_no_other_sagas_due_work(chronicle, shop, bank, tmp_path):
    on_shop(bank, lambda coordinator: pay(coordinator, "timed", 99, expires_in=3600))
    module = "from tests.cli.shop import *\nfrom tests.support import ManualClock\n"
    module += "clock = ManualClock()\nclock.advance(days=1)\n"
    module += "coordinator = coordinator_for('sqlite:///shop.db', Bank('.'), clock=clock)"
    (tmp_path / "tomorrow.py").write_text(module)
    assert chronicle("retry", "OrderSaga", "stuck", "--app", "tomorrow:coordinator").status == 0
    assert bank.refunds == [10, 1250.5]


def test_a_given_store_overrides_the_applications(chronicle, bank, tmp_path):
    bank.go_down()
    on_shop(bank, lambda coordinator: pay(coordinator, "a", then=OrderCancelled), store="sqlite:///other.db")
    bank.come_back()
    chronicle("retry", "OrderSaga", "a", *APP, "--store", "sqlite:///other.db")
    assert bank.refunds == [60]
    assert not (tmp_path / "shop.db").exists()


def test_assign_needs_no_application_and_can_be_cleared(chronicle, shop, bank):
    assert "owned by payments" in chronicle("assign", "OrderSaga", "stuck", "payments", *STORE).out
    assert view_of(bank, "stuck").owner == "payments"
    chronicle("assign", "OrderSaga", "stuck", "", *STORE)
    assert view_of(bank, "stuck").owner is None


@pytest.mark.parametrize("typed", ["n\n", "\n", ""])
@pytest.mark.parametrize("command", ["reject OrderSaga open fraud", "purge --older-than 0"])
def test_nothing_is_rejected_or_purged_without_a_yes(chronicle, shop, bank, command, typed):
    ran = chronicle(*command.split(), *APP, typed=typed)
    assert ran.status == 1
    assert "--yes" in ran.err
    assert (bank.refunds, len(stored_ids(chronicle))) == ([10], 5)


@pytest.mark.parametrize(("flags", "typed"), [([], "y\n"), (["--yes"], "")])
def test_reject_undoes_the_saga_once_confirmed(chronicle, shop, bank, flags, typed):
    assert chronicle("reject", "OrderSaga", "open", "fraud", *flags, *APP, typed=typed).status == 0
    assert bank.refunds == [10, 70]
    assert str(view_of(bank, "open").error) == "fraud"


def test_purge_takes_only_sagas_that_ended_long_enough_ago(chronicle, shop):
    ran = chronicle("purge", "--older-than", "40d", *STORE, typed="y\n")
    assert "(OrderSaga) that is older than 40d" in ran.err
    assert "Purged 1 saga." in ran.out
    assert chronicle("purge", "--older-than", "0", "--yes", "--json", *STORE).rows == [{"purged": 1}]
    assert stored_ids(chronicle) == {"stuck", "open", "early"}


@pytest.mark.parametrize(("flags", "can_start_again"), [([], False), (["--forget"], True)])
def test_only_forget_lets_a_purged_id_start_again(chronicle, shop, bank, flags, can_start_again):
    assert chronicle("purge", "OrderSaga", "shipped", "--yes", *flags, *STORE).status == 0
    on_shop(bank, lambda coordinator: pay(coordinator, "shipped"))
    assert ("shipped" in stored_ids(chronicle)) is can_start_again


def test_purge_names_the_sagas_that_it_leaves_and_why(chronicle, shop, bank):
    on_shop(bank, lambda coordinator: coordinator.process(PaymentDue(order_id="refunded", amount=5)))
    shown = chronicle("purge", "--older-than", "0", "--yes", *STORE).out
    assert "Purged 1 saga. Left 1:" in shown
    assert re.search(r"refunded +rejected +it needs a person \(late_message\)", shown)


def test_the_manuals_session_settles_the_case(chronicle, shop, bank, monkeypatch):
    [session] = doc_blocks("docs/cli.md", "console")
    export, *commands = (
        shlex.split(line)[2:] for line in session.replace("shop:create", APP[1]).splitlines()
    )
    monkeypatch.setenv(*export[0].split("="))
    assert [chronicle(*command).status for command in commands] == [0] * 6
    assert (view_of(bank, "stuck").state, view_of(bank, "stuck").owner) == ("rejected", "payments-team")
    assert stored_ids(chronicle) == {"stuck", "open", "early"}
