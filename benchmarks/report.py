"""Results as Markdown."""

from statistics import median

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.groups import GROUPS
from benchmarks.results import Result, Run
from benchmarks.stores import STORES

COLUMNS = ["Store", "What", "Measured", "Against", "Its figure", "Ratio", "Range", "Target", "Result"]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def runs_of(group: str, runs: list[Run]) -> list[Run]:
    return [run for store in STORES for run in runs if (run.group, run.store) == (group, store)]


def cells(result: Result) -> list[str]:
    bounds = {"≥": result.at_least, "≤": result.at_most}
    target = "".join(f"{sign} {number(bound)}" for sign, bound in bounds.items() if bound is not None)
    if result.failure:
        return [result.what, "", result.against, "", "", "", target, result.verdict]
    judged = result.judged
    return [
        result.what,
        f"{number(median(result.measured))} {result.unit}",
        result.against,
        number(median(result.baseline)) if result.baseline else "",
        number(median(judged)) if result.baseline else "",
        f"{number(min(judged))} to {number(max(judged))}" if len(judged) > 1 else "one run",
        target,
        result.verdict,
    ]


def print_report(runs: list[Run]) -> None:
    console = Console(width=400, markup=False, highlight=False, emoji=False, color_system=None)
    for name, group in GROUPS.items():
        if not (own := runs_of(name, runs)):
            continue
        table = Table(*COLUMNS, box=box.MARKDOWN)
        for run in own:
            for result in run.results:
                table.add_row(STORES.get(run.store), *cells(result))
        with console.capture() as drawn:
            console.print(table)
        print(f"## {group.title}\n\n{drawn.get().strip()}\n")
        for run in own:
            print(f"- {STORES[run.store]}: {run.method}")
            for failure in dict.fromkeys(result.failure for result in run.results if result.failure):
                print(f"  - Failed: {failure}")
        print()
    print("## Hardware and versions\n")
    for line in dict.fromkeys(line for run in runs for line in run.setting):
        print(f"- {line}")
