"""The consumer processes, of this code or of an earlier release."""

import asyncio
import os
import shutil
import subprocess
import sys
import tomllib
from configparser import ConfigParser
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
    with TemporaryDirectory(prefix="chronicle-release-") as name:
        folder = Path(name)
        if Path(folder_or_ref).is_dir():
            shutil.copytree(folder_or_ref, folder, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
        else:
            archive = subprocess.check_output(["git", "archive", folder_or_ref], cwd=ROOT)
            subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        _give_it_its_own_plugins(folder)
        yield folder


def _give_it_its_own_plugins(checkout):
    """Else it would load the entry points of the code that is installed."""
    project = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]
    (metadata := checkout / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info").mkdir()
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    entry_points = ConfigParser()
    entry_points.read_dict(project["entry-points"])
    with (metadata / "entry_points.txt").open("w") as file:
        entry_points.write(file)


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
