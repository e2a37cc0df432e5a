"""The hardware and the versions that a figure was taken on."""

import os
import platform
import re
import sqlite3
import tempfile
import timeit
from importlib.metadata import distributions
from pathlib import Path

import apsw
import psutil

PACKAGES = {
    *("chronicle-saga", "pydantic", "asyncpg", "redis", "pymongo"),
    *("dbos", "eventsourcing", "python-cqrs"),
}


def describe() -> list[str]:
    packages = sorted({f"{each.name} {each.version}" for each in distributions() if each.name in PACKAGES})
    memory = psutil.virtual_memory().total / 2**30
    return [
        f"{processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()} {platform.release()}",
        f"Python {platform.python_version()}, {', '.join(packages)}",
        f"SQLite {apsw.sqlite_lib_version()} for Chronicle, {sqlite3.sqlite_version} for the others",
    ]


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return model[1] if model else platform.machine()


def fsync_ms() -> float:
    """The median time to put one more page on the disk that the stores are on."""
    with tempfile.TemporaryFile(buffering=0) as file:

        def append() -> None:
            file.write(bytes(4096))
            os.fsync(file.fileno())

        return sorted(timeit.repeat(append, number=1, repeat=51))[25] * 1000
