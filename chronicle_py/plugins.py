"""Entry points, read once."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points


@cache
def plugins(group: str) -> dict[str, EntryPoint]:
    return {plugin.name: plugin for plugin in entry_points(group=group)}
