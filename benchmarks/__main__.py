"""Run the benchmarks, and print their tables. To run or profile one case, see benchmarks.case."""

import argparse
import json
import sys
import time
from datetime import date
from pathlib import Path

import pytest

from benchmarks import machine
from benchmarks.cases import runs_on
from benchmarks.groups import GROUPS, Group
from benchmarks.report import print_report, runs_of
from benchmarks.results import Run, load_runs
from benchmarks.runner import CHECKOUT, Failed, run_module, run_rows
from benchmarks.stores import STORES, hosting

QUICK_SECONDS = 0.3
QUICK_SHRINK = 100
SERVER_NOT_INSTALLED = pytest.skip.Exception, pytest.fail.Exception


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)}; by default, all")
    parser.add_argument("--stores", nargs="+", choices=STORES, help="in place of each group's own")
    parser.add_argument("--only", default="", metavar="TEXT", help="just the rows that have this text")
    parser.add_argument("--rounds", type=int, help="by default, 3")
    parser.add_argument("--seconds", type=float, help="how long each timed trial runs")
    parser.add_argument("--quick", action="store_true", help="one short, small round, to see that all works")
    parser.add_argument("--report", action="store_true", help="run nothing, and print all the kept results")
    parser.add_argument("--chart", action="store_true", help="draw the kept results in docs/benchmark.svg")
    parser.add_argument(
        "--results",
        type=Path,
        default=CHECKOUT / "benchmarks/results",
        metavar="FOLDER",
        help="where results are kept, but for those of --quick and --only",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - GROUPS.keys():
        parser.error(f"no group is called {', '.join(unknown)}; choose from {', '.join(GROUPS)}")
    if any(given is not None and given <= 0 for given in (arguments.rounds, arguments.seconds)):
        parser.error("--rounds and --seconds must be over zero")
    return arguments


def measure(run: Run, group: Group, arguments: argparse.Namespace) -> None:
    rounds = arguments.rounds or (1 if arguments.quick else 3)
    seconds = arguments.seconds or (QUICK_SECONDS if arguments.quick else group.seconds)
    rows = [
        row
        for row in group.rows(run.store, QUICK_SHRINK if arguments.quick else 1)
        if arguments.only.lower() in f"{row.what} {row.against}".lower()
        and all(runs_on(trial.case, run.store) for trial in row.trials)
    ]
    if rows:
        with hosting(run.store) as host:
            run.results = run_rows(rows, host, rounds, seconds)
            run.setting += filter(None, [host.version()])
        run.method += f"; rounds: {rounds}, of {seconds:g} s"


def run_group(name: str, store: str, arguments: argparse.Namespace) -> Run:
    print(f"{name} on {store}", file=sys.stderr)
    group, started = GROUPS[name], time.monotonic()
    method = f"{date.today()}; an fsync took {machine.fsync_ms():.2f} ms"
    run = Run(group=name, store=store, method=method, setting=machine.describe())
    try:
        if isinstance(group, Group):
            measure(run, group, arguments)
        elif store in group.stores and not arguments.only:
            printed = run_module(group.module, *(group.quick if arguments.quick else []))
            run.lines = [json.loads(line) for line in printed.splitlines()]
    except (Failed, *SERVER_NOT_INSTALLED) as failure:
        run.failure = str(failure)
    run.method += f"; {time.monotonic() - started:.0f} s in all"
    return run


def draw_chart(results: Path, path: Path) -> None:
    kept = runs_of("targets", load_runs(results))
    if any(not result.failure for run in kept for result in run.results):
        from benchmarks.chart import draw  # Here, so that the tables need no chart library.

        draw(kept, path)
        print(f"The chart is in {path}", file=sys.stderr)


def main() -> None:
    arguments = parse()
    keeps = not (arguments.quick or arguments.only)
    runs = load_runs(arguments.results) if arguments.report else []
    for name in [] if arguments.report else arguments.groups or GROUPS:
        for store in arguments.stores or GROUPS[name].stores:
            run = run_group(name, store, arguments)
            if run.results or run.lines or run.failure:
                runs.append(run)
                if keeps:
                    run.save(arguments.results)
    if not runs:
        sys.exit("There are no results for that choice.")
    print_report(runs)
    if arguments.chart:
        draw_chart(arguments.results, CHECKOUT / "docs/benchmark.svg")
    elif keeps:
        draw_chart(arguments.results, arguments.results / "benchmark.svg")
    sys.exit(any(run.failures for run in runs))


if __name__ == "__main__":
    main()
