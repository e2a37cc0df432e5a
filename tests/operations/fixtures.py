"""The fixtures of the operations tests and the steps tests."""

import subprocess
import sys

import pytest

from tests.operations.rig import Rig
from tests.operations.world import World
from tests.support import ROOT, ManualClock

__all__ = ["clock", "durable_rig", "nursery", "rig", "world"]


@pytest.fixture
def world(tmp_path):
    return World(tmp_path / "ledger")


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
async def rig(store_spec, world, clock):
    async with Rig(store_spec, world, clock) as rig:
        yield rig


@pytest.fixture(scope="session")
def nursery():
    command = [sys.executable, "-m", "tests.operations.nursery"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process


@pytest.fixture
async def durable_rig(durable_spec, world, clock, nursery):
    async with Rig(durable_spec, world, clock, nursery) as rig:
        yield rig
