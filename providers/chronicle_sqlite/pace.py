"""Decides when a commit is quick enough to be made on the event loop."""

QUICK_SECONDS = 0.001
PROOF = 8
TURN_OF_THE_THREAD = 32


class Pace:
    """Handing a commit to a thread and back costs about as much as a fast disk's sync."""

    def __init__(self) -> None:
        self._quick_in_a_row = 0

    @property
    def allows_the_loop(self) -> bool:
        """Now and then the thread gets a turn all the same, since only it makes checkpoints."""
        return self._quick_in_a_row >= PROOF and self._quick_in_a_row % TURN_OF_THE_THREAD > 0

    def start_over(self) -> None:
        """For any other write. It shows that the loop has more to do than wait for one commit."""
        self._quick_in_a_row = 0

    def note(self, seconds: float) -> None:
        self._quick_in_a_row = self._quick_in_a_row + 1 if seconds <= QUICK_SECONDS else 0
