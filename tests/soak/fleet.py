"""The consumer processes, of this code or of an earlier release."""

import asyncio
import io
import os
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import ROOT

LAST_RELEASE = "d9c8b66"
"""The commit of 0.1.0."""
_ITS_SAGA = "tests.soak.orders:Order"
"""Its consumer takes a saga, where later ones take a story."""


@contextmanager
def checkout_of(folder_or_ref):
    if Path(folder_or_ref).is_dir():
        yield Path(folder_or_ref).resolve()
        return
    archive = subprocess.check_output(["git", "archive", folder_or_ref], cwd=ROOT)
    with TemporaryDirectory(prefix="chronicle-release-") as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        yield Path(folder)


class Fleet:
    """Consumers of one checkout, which are forked from a warm parent."""

    def __init__(self, parent):
        self._parent = parent

    @classmethod
    async def of(cls, checkout, port, plan):
        story = plan.story if (checkout / "tests/soak/fleet.py").exists() else _ITS_SAGA
        command = sys.executable, "-m", "tests.soak.consumer", *map(str, (port, plan.spec, plan.lease, story))
        environment = os.environ | {"PYTHONPATH": str(checkout / "providers")}
        return cls(await asyncio.create_subprocess_exec(*command, stdin=-1, cwd=checkout, env=environment))

    def add(self, count=1):
        self._parent.stdin.write(b"\n" * count)

    async def close(self):
        self._parent.stdin.close()
        await self._parent.wait()
