"""A store that can't be used gives an error that names the cause, and nothing is lost."""

import os
import resource
import signal
import tempfile
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from chronicle_py import ChronicleError
from chronicle_sqlite import SqliteStore
from tests.engine.orders import Noted, Paid, Placed, Shop, World

NOBODY = 65534


async def send_to(url, *messages):
    async with Shop(World(), store=url) as shop:
        return await shop.send_all(*messages)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mysql://app:hunter2@db/sagas", "mysql.*sqlite://"),
        ("host=db password=hunter2", "scheme"),
        ("", "scheme"),
    ],
)
async def test_an_unknown_url_scheme_is_named_without_the_password(url, cause):
    with pytest.raises(ChronicleError, match=cause) as raised:
        await send_to(url, Placed())

    assert "hunter2" not in str(raised.value)


async def test_a_missing_folder_is_named_and_the_same_coordinator_starts_once_it_exists(tmp_path, world):
    shop = Shop(world, store=f"sqlite:///{tmp_path}/absent/sagas.db")

    with pytest.raises(ChronicleError, match=r"(?i)folder|directory") as raised:
        await shop.start()
    assert "absent" in str(raised.value)
    (tmp_path / "absent").mkdir()

    async with shop:
        assert (await shop.send(Placed())).outcome == "handled"


async def test_a_file_that_is_no_database_is_named_and_left_as_it_was(tmp_path):
    file, content = tmp_path / "orders.csv", "order,total\n" * 100
    file.write_text(content)

    with pytest.raises(ChronicleError, match=r"not a.* database"):
        await send_to(f"sqlite:///{file}", Placed())

    assert (file.read_text(), list(tmp_path.iterdir())) == (content, [file])


async def write_to_a_read_only_file(file):
    url = f"sqlite:///{file}"
    await send_to(url, Placed())
    file.chmod(0o444)
    if os.geteuid() == 0:  # Root may write to anything.
        os.seteuid(NOBODY)

    with pytest.raises(ChronicleError, match=r"read-?only"):
        await send_to(url, Paid())


async def test_a_read_only_file_is_named_and_keeps_its_sagas(children):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        file = Path(folder, "sagas.db")

        assert await children.run(write_to_a_read_only_file, file) == 0

        for each in Path(folder).iterdir():
            each.chmod(0o644)
        assert (await send_to(f"sqlite:///{file}", Noted())).data.done == ["reserve", "note"]


async def fill(shop, cause):
    """Send until the store is full, and return the number of the message that it refused."""
    await shop.send(Placed())
    with pytest.raises(ChronicleError, match=cause):
        for number in range(100):
            await shop.send(Noted(note=[number, "x" * 20_000]), number)
    assert number > 0
    return number


async def assert_nothing_was_lost(shop, world, refused):
    assert (await shop.send(Noted(note=[refused, ""]), refused)).outcome in ("handled", "duplicate")

    view = await shop.view()
    assert [effect.message.note[0] for effect in view.effects[1:]] == list(range(refused + 1))
    assert view.data.done == world.effects("o-1") == ["reserve"] + ["note"] * (refused + 1)


async def test_a_full_disk_is_named_and_loses_nothing(tmp_path, world, clock):
    file = tmp_path / "sagas.db"
    with closing(apsw.Connection(str(file))) as connection:
        # SQLite reports reaching this as it does a full disk.
        connection.pragma("max_page_count", 60)
        async with Shop(world, store=SqliteStore(connection), clock=clock) as shop:
            refused = await fill(shop, "full")

    clock.advance(minutes=1)
    async with Shop(world, store=f"sqlite:///{file}", clock=clock) as shop:
        await assert_nothing_was_lost(shop, world, refused)


async def run_out_of_space_and_get_more(url):
    world, (_, most) = World(), resource.getrlimit(resource.RLIMIT_FSIZE)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    async with Shop(world, store=url) as shop:
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, most))
        refused = await fill(shop, "disk")
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

        await assert_nothing_was_lost(shop, world, refused)


async def test_a_coordinator_carries_on_once_the_system_lets_its_file_grow_again(children, tmp_path):
    assert await children.run(run_out_of_space_and_get_more, f"sqlite:///{tmp_path}/sagas.db") == 0
