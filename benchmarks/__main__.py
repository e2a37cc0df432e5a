"""Run the benchmarks, and print their tables. To run or profile one case, see benchmarks.case."""

import argparse
import sys
import time
from datetime import date
from pathlib import Path

from benchmarks import machine
from benchmarks.cases import runs_on
from benchmarks.groups import GROUPS
from benchmarks.report import print_report
from benchmarks.results import Run, load_runs
from benchmarks.runner import CHECKOUT, run_rows
from benchmarks.stores import STORES, hosting

QUICK_SECONDS = 0.3
QUICK_SHRINK = 100


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)}; by default, all")
    parser.add_argument("--stores", nargs="+", choices=STORES, help="in place of each group's own")
    parser.add_argument("--only", default="", metavar="TEXT", help="just the rows that have this text")
    parser.add_argument("--rounds", type=int, help="by default, 3")
    parser.add_argument("--seconds", type=float, help="how long each timed trial runs")
    parser.add_argument("--quick", action="store_true", help="one short, small round, to see that all works")
    parser.add_argument("--report", action="store_true", help="run nothing, and print all the kept results")
    parser.add_argument("--results", type=Path, default=CHECKOUT / "benchmarks/results", metavar="FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - GROUPS.keys():
        parser.error(f"no group is called {', '.join(unknown)}; choose from {', '.join(GROUPS)}")
    if any(given is not None and given <= 0 for given in (arguments.rounds, arguments.seconds)):
        parser.error("--rounds and --seconds must be over zero")
    return arguments


def run_group(name: str, store: str, arguments: argparse.Namespace) -> Run | None:
    group, quick = GROUPS[name], arguments.quick
    rounds = arguments.rounds or (1 if quick else 3)
    seconds = arguments.seconds or (QUICK_SECONDS if quick else group.seconds)
    rows = [
        row
        for row in group.rows(store, QUICK_SHRINK if quick else 1)
        if arguments.only.lower() in f"{row.what} {row.against}".lower()
        and all(runs_on(trial.case, store) for trial in row.trials)
    ]
    if not rows:
        return None
    print(f"{name} on {store}", file=sys.stderr)
    started, fsync = time.monotonic(), machine.fsync_ms()
    with hosting(store) as host:
        results = run_rows(rows, host, rounds, seconds)
        setting = [*machine.describe(), *filter(None, [host.version()])]
    took = time.monotonic() - started
    method = f"{rounds} x {seconds:g} s, on {date.today()}, in {took:.0f} s; an fsync took {fsync:.2f} ms"
    return Run(group=name, store=store, method=method, setting=setting, results=results)


def main() -> None:
    arguments = parse()
    runs = load_runs(arguments.results) if arguments.report else []
    for name in [] if arguments.report else arguments.groups or GROUPS:
        for store in arguments.stores or GROUPS[name].stores:
            if run := run_group(name, store, arguments):
                runs.append(run)
                if not (arguments.quick or arguments.only):
                    run.save(arguments.results)
    if not runs:
        sys.exit("There are no results for that choice.")
    print_report(runs)
    sys.exit(any(result.failure for run in runs for result in run.results))


if __name__ == "__main__":
    main()
