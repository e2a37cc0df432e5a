"""The lock within a process: one session for each saga, in order of arrival."""

import asyncio
from collections import deque
from typing import Generic, TypeVar

Key = tuple[str, str]
Owner = TypeVar("Owner")


class LocalLocks(Generic[Owner]):
    """Joining doesn't suspend, so that a message's place is fixed the moment it arrives."""

    def __init__(self) -> None:
        self.owners: dict[Key, Owner] = {}
        self._queues: dict[Key, deque[tuple[Owner, asyncio.Future[None]]]] = {}

    def join(self, key: Key, owner: Owner) -> asyncio.Future[None] | None:
        """Take the lock, or get a ticket that is done once the lock is yours. Cancel it to give up."""
        if key not in self.owners:
            self.owners[key] = owner
            return None
        ticket = asyncio.get_running_loop().create_future()
        self._queues.setdefault(key, deque()).append((owner, ticket))
        return ticket

    def leave(self, key: Key) -> None:
        if queue := self._queues.get(key):
            while queue:
                owner, ticket = queue.popleft()
                if not ticket.done():
                    self.owners[key] = owner
                    ticket.set_result(None)
                    return
        if queue is not None:
            del self._queues[key]
        del self.owners[key]
