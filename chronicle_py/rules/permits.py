"""How processes share a throttle, through one record.

A call takes a *slot* while it runs, and spends a *token* as it starts. A spent token cools for the
throttle's period, so that no span of that length can hold more starts than there are tokens.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct, field

from chronicle_py.rules.entries import Part

_TURN = 500
"""How long a process keeps the first claim on a slot, where there are too few to go round."""


class Share(Part, frozen=True):
    """What one process holds, until its lease ends."""

    until: int
    slots: int = 0
    tokens: int = 0
    wants_slots: int = 0
    wants_tokens: int = 0
    urgent: bool = False
    """An undo is waiting."""
    served: int = 0
    """When it last went from no slots to some, or was last given tokens."""


class Permits(Part, frozen=True):
    shares: dict[str, Share] = field(default_factory=dict)
    cooling: tuple[tuple[int, int], ...] = ()
    """(when they can be used again, how many), soonest first."""


class Limits(Struct, frozen=True):
    slots: int | None
    tokens: int | None
    period: int


class Claim(Struct, frozen=True):
    """What a process brings to a trade."""

    busy_slots: int
    held_tokens: int
    """Those that it can't give back."""
    spent: Sequence[int]
    """When each was spent, since the last trade."""
    wants_slots: int
    """In all, the busy ones included."""
    wants_tokens: int
    """Besides those held."""
    urgent: bool


class Trade(Struct, frozen=True):
    permits: Permits
    slots: int
    """How many calls the process may now run. It can be fewer than are running."""
    tokens: int
    """How many it has gained."""


def trade(permits: Permits, limits: Limits, me: str, claim: Claim, lease: int, now: int) -> Trade:
    others = {name: share for name, share in permits.shares.items() if name != me and share.until > now}
    dead = [share for name, share in permits.shares.items() if name != me and name not in others]
    spent = [*((at, 1) for at in claim.spent), *((share.until, share.tokens) for share in dead)]
    cooling = _cooling(permits.cooling, spent, limits.period, now)
    before = permits.shares.get(me, Share(0))
    mine = Share(
        now + lease, before.slots, 0, claim.wants_slots, claim.wants_tokens, claim.urgent, before.served
    )
    everyone = {**others, me: mine}
    order = sorted(everyone, key=lambda name: _priority(everyone[name], now))
    slots = tokens = 0
    if limits.slots is not None:
        free = limits.slots - sum(share.slots for share in others.values())
        slots = max(min(_deal(limits.slots, order, everyone, "wants_slots")[me], free), 0)
    if limits.tokens is not None:
        taken = (
            claim.held_tokens + sum(count for _, count in cooling) + sum(s.tokens for s in others.values())
        )
        tokens = _deal(limits.tokens - taken, order, everyone, "wants_tokens")[me]
    newly_served = (slots and not before.slots) if limits.slots is not None else tokens
    mine = Share(
        now + lease,
        max(slots, claim.busy_slots) if limits.slots is not None else 0,
        claim.held_tokens + tokens,
        claim.wants_slots,
        claim.wants_tokens - tokens,
        claim.urgent,
        now if newly_served else before.served,
    )
    is_idle = not (mine.slots or mine.tokens or mine.wants_slots or mine.wants_tokens)
    return Trade(Permits(others if is_idle else {**others, me: mine}, cooling), slots, tokens)


def _priority(share: Share, now: int) -> tuple[bool, int]:
    return not (share.slots and now - share.served < _TURN), share.served


def _deal(count: int, order: list[str], shares: Mapping[str, Share], wants: str) -> dict[str, int]:
    """Evenly among those who want some: first those with an undo waiting, and then the rest."""
    dealt = dict.fromkeys(order, 0)
    for urgent in True, False:
        wanted = {name: getattr(shares[name], wants) for name in order if shares[name].urgent is urgent}
        while count > 0 and (hungry := [name for name in wanted if dealt[name] < wanted[name]]):
            portion = max(count // len(hungry), 1)
            for name in hungry:
                given = min(portion, wanted[name] - dealt[name], count)
                dealt[name] += given
                count -= given
    return dealt


def _cooling(
    before: Sequence[tuple[int, int]], spent: Sequence[tuple[int, int]], period: int, now: int
) -> tuple[tuple[int, int], ...]:
    """Times are rounded up to a hundredth of the period, which keeps the record small."""
    grain, counts = max(period // 100, 1), dict(before)
    for at, count in spent:
        ready = ((at + period) // grain + 2) * grain
        counts[ready] = counts.get(ready, 0) + count
    return tuple(sorted((ready, count) for ready, count in counts.items() if ready > now and count))
