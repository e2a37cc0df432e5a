"""When a store that an earlier release made is brought up to this one's format."""

import logging
from abc import abstractmethod

from chronicle_py.errors import StoreError
from chronicle_py.provider.connection import SharedConnection

logger = logging.getLogger("chronicle_py")


class MigratingConnection(SharedConnection):
    """Migrates at start if it may, and otherwise before its first write.

    So one who only reads changes nothing, and a store never holds data that is newer than its format says.
    """

    outdated = False
    """Set it in `connect`, if the store has an earlier format."""

    @abstractmethod
    async def migrate(self) -> None:
        """Run the steps that the store still lacks. Others may be doing so too, or have died midway."""

    async def migrate_if_allowed(self) -> None:
        """For the end of `connect(create=True)`. A user who may only read is not turned away."""
        try:
            await self.prepare_to_write()
        except StoreError as error:
            logger.warning("The store keeps its earlier format until this process writes to it. %s", error)

    async def prepare_to_write(self) -> None:
        """Call it before every write."""
        if self.outdated:
            await self.migrate()
            self.outdated = False
