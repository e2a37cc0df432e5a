"""Plays the scenes, and gives the verdict."""

import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from chronicle_py import ChronicleError, SagaCoordinator
from chronicle_py.demo.ledger import Ledger
from chronicle_py.demo.sagas import DemoOrder, DemoTrip
from chronicle_py.demo.scenes import SCENES
from chronicle_py.demo.story import Story


async def play(store: str, console: Console, command: str) -> None:
    """`command` is how the user runs `chronicle`. Raises if money or stock doesn't add up."""
    with TemporaryDirectory(prefix="chronicle-demo-") as folder:
        ledger = Ledger(str(Path(folder, "ledger.db")))
        ledger.create()
        async with SagaCoordinator([DemoOrder, DemoTrip], store=store) as coordinator:
            story = Story(coordinator, store, ledger, console)
            for scene in SCENES:
                await scene(story)
        story.audit()
    if story.faults:
        raise ChronicleError(f"The ledger does not add up: {'; '.join(story.faults)}")
    console.print("\nThe ledger is balanced: no money, stock or booking is left out.", style="bold green")
    if story.kept:
        console.print(_how_to_look(store, command, [*story.endings][-2]), soft_wrap=True)
    else:
        console.print("\nThe sagas were kept in memory, and end with this process.")


def _how_to_look(store: str, command: str, order_id: str) -> str:
    may_hold_password = "@" in store or "password" in store.lower()
    where, url = (
        ("the store at the URL you gave", "URL") if may_hold_password else (store, shlex.quote(store))
    )
    return (
        f"\nThe sagas are in {where}. To look at them:\n"
        f"  {command} list --store {url}\n"
        f"  {command} show {DemoOrder.name} {order_id} --store {url}\n"
        f"  {command} dashboard --store {url}    # needs the dashboard extra"
    )
