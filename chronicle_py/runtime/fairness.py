"""How processes take turns at a busy saga. One that waits can't tell the holder so: its write would lose."""

import random

STREAK = 0.3
"""A process that has had a saga for so many seconds without a break pauses."""
LONGEST_GAP = 0.003
"""Between two messages of one streak."""

# Most pauses only let in a process that is near the store; a few are long enough for a distant one.
_PAUSES = (0.01, 0.1, 0.3)
_ODDS = (56, 7, 1)


def pause_after(streak: float) -> float:
    return max(random.choices(_PAUSES, _ODDS)[0], min(streak / 20, 0.5))


def next_look(unchanged_for: float) -> float:
    """How long a waiting process sleeps: less than the pause that is coming."""
    return min(max(unchanged_for / 40, _PAUSES[0] / 3), 0.25) * random.uniform(0.5, 1)
