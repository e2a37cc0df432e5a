"""The rules by which processes share a throttle's record."""

import random
from dataclasses import dataclass, field

import pytest

from chronicle_py.rules.permits import Claim, Limits, Permits, earliest_start, trade

LEASE = 3000


@dataclass
class Process:
    slots: int = 0
    tokens: list = field(default_factory=list)
    busy: int = 0
    promised: int = 0
    spent: list = field(default_factory=list)
    until: int = 0


@pytest.mark.parametrize("seed", range(30))
def test_no_order_of_trades_starts_and_deaths_exceeds_the_limits(seed):
    chance = random.Random(seed)
    period = chance.choice([100, 1000])
    limits = Limits(
        chance.choice([None, 1, 7]), chance.choice([1, 5, 150]), period, chance.choice([0, period // 4])
    )
    permits, now, starts = Permits(), 0, []
    processes = {f"process {number}": Process() for number in range(4)}
    for turn in range(2000):
        now += chance.randint(0, 12)
        name = chance.choice([*processes])
        process = processes[name]
        match chance.choices(["trade", "take", "start", "end", "die"], [100, 100, 100, 100, 1])[0]:
            case "trade":
                wishes = chance.randint(0, 60), chance.random() < 0.1, chance.randint(0, 5)
                claim = Claim(process.busy, process.promised, process.spent, *wishes)
                deal = trade(permits, limits, name, claim, LEASE, now)
                kept = process.tokens[: len(deal.tokens)]
                permits, process.slots = deal.permits, deal.slots
                process.tokens = sorted(kept + deal.tokens[len(kept) :])
                process.spent, process.until = [], now + LEASE
            case "take" if now < process.until:
                ripe = sum(time <= now for time in process.tokens)
                count = ripe if limits.slots is None else min(ripe, max(process.slots - process.busy, 0))
                process.busy, process.promised = process.busy + count, process.promised + count
                del process.tokens[:count]
            case "start" if now < process.until:
                starts += [now] * process.promised
                process.spent += [now] * process.promised
                process.promised = 0
            case "end":
                process.busy = chance.randint(process.promised, process.busy)
            case "die":
                del processes[name]
                processes[f"successor {turn}"] = Process()
        assert limits.slots is None or sum(each.busy for each in processes.values()) <= limits.slots
        assert len(permits.cooling) < 500

    assert len(starts) > 5
    assert all(
        late - early > limits.period for early, late in zip(starts, starts[limits.tokens :], strict=False)
    )


def after_trades(limits, *claims, now=0):
    permits, got = Permits(), {}
    for name, claim in claims:
        got[name] = deal = trade(permits, limits, name, claim, LEASE, now)
        permits = deal.permits
    return got


def test_slots_are_evened_out_as_calls_end():
    limits, hungry = Limits(10, None, 1000), Claim(waiting=100)
    claims = [("a", hungry), ("b", hungry), ("a", Claim(busy=10, waiting=90))]
    assert after_trades(limits, *claims, ("b", hungry))["b"].slots == 0
    got = after_trades(limits, *claims, ("a", Claim(busy=5, waiting=90)), ("b", hungry))
    assert (got["a"].slots, got["b"].slots) == (5, 5)


def test_two_processes_that_came_together_agree_on_who_goes_first():
    limits, hungry = Limits(1, None, 1000), Claim(waiting=1)
    got = after_trades(
        limits, ("c", hungry), ("a", hungry), ("b", hungry), ("c", Claim()), ("b", hungry), ("a", hungry)
    )
    assert (got["a"].slots, got["b"].slots) == (1, 0)


def test_one_slot_goes_round_all_the_processes_that_want_it():
    limits, permits, holders = Limits(1, None, 1000), Permits(), []
    for now in range(0, 6000, 50):
        deal = trade(permits, limits, name := "aabbcc"[now // 50 % 6], Claim(waiting=5), LEASE, now)
        permits = deal.permits
        if deal.slots and holders[-1:] != [name]:
            holders.append(name)
    assert holders[:6] == list("abcabc")


def test_a_process_without_a_slot_gets_no_tokens_to_sit_on():
    got = after_trades(Limits(1, 10, 1000), ("a", Claim(waiting=5)), ("b", Claim(waiting=5, expected=1)))
    assert (got["a"].tokens, got["b"].tokens) == ([0], [])


@pytest.mark.parametrize(("ahead", "at"), [(0, 50), (1, 300), (2, 300), (3, 900), (4, 1050), (7, 1900)])
def test_the_earliest_start_counts_the_calls_ahead(ahead, at):
    assert earliest_start([(300, 2), (900, 1)], Limits(None, 4, 1000), ahead, now=50) == at


def test_tokens_that_have_nearly_cooled_are_dealt_early_and_each_only_once():
    limits, permits = Limits(None, 4, 1000, lead=250), Permits(cooling=((100, 1), (200, 1), (900, 1)))
    first = trade(permits, limits, "a", Claim(waiting=2), LEASE, 0)
    second = trade(first.permits, limits, "b", Claim(waiting=2), LEASE, 0)
    assert (first.tokens, second.tokens) == ([0, 100], [200])
