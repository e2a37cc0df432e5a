from pathlib import Path

import pytest

from tests.conftest import STORES
from tests.formats.dumps import IN_FILES, ON_SERVERS

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.fixture(params=[kind for kind in STORES if kind != "memory"])
async def released_store(request, tmp_path):
    """The spec of a store just as release 0.1.0 left it."""
    kind = request.param
    if kind in IN_FILES:
        database = IN_FILES[kind](tmp_path)
    else:
        database = ON_SERVERS[kind](request.getfixturevalue(f"{kind}_server"))
    await database.restore(FORMAT_1)
    return database.spec
