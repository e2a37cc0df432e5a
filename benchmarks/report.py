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


def markdown(rows: list[dict[str, str]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    table = Table(*columns, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(row.get, columns))
    console = Console(width=400, markup=False, highlight=False, emoji=False, color_system=None)
    with console.capture() as drawn:
        console.print(table)
    return drawn.get().strip()


def rows_of(run: Run) -> list[dict[str, str]]:
    judged = [dict(zip(COLUMNS, [STORES[run.store], *cells(each)], strict=True)) for each in run.results]
    return judged + [
        {key: value if isinstance(value, str) else number(value) for key, value in line.items()}
        for line in run.lines
    ]


def print_report(runs: list[Run]) -> None:
    for name, group in GROUPS.items():
        if own := runs_of(name, runs):
            print(f"## {group.title}\n\n{markdown([row for run in own for row in rows_of(run)])}\n")
            for run in own:
                print(f"- {STORES[run.store]}: {run.method}", *run.failures, sep="\n  - Failed: ")
            print()
    print("## Hardware and versions\n")
    for line in dict.fromkeys(line for run in runs for line in run.setting):
        print(f"- {line}")
