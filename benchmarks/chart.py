"""The order saga's rates as bars, with a panel for each store and number in flight."""

from pathlib import Path
from statistics import median

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.report import number
from benchmarks.results import Run
from benchmarks.stores import STORES

OURS, FLOOR = "Chronicle", "bare driver"
COLOURS = {OURS: "#1f6feb", FLOOR: "#d8dee4"}
PEER_COLOUR, INK = "#8c959f", "#24292f"


def panels_of(runs: list[Run]) -> dict[str, dict[str, float]]:
    panels: dict[str, dict[str, float]] = {}
    for run in runs:
        for result in run.results:
            if not result.failure:
                bars = panels.setdefault(f"{STORES[run.store]}, {result.what}", {})
                bars[OURS] = median(result.measured)
                bars[result.against.replace("the floor", FLOOR)] = median(result.baseline)
    return panels


def draw_panel(axes: Axes, title: str, rates: dict[str, float], slots: int) -> None:
    names = sorted(rates, key=lambda name: (name == FLOOR, -rates[name]))
    colours = [COLOURS.get(name, PEER_COLOUR) for name in names]
    bars = axes.barh(names, [rates[name] for name in names], height=0.7, color=colours)
    axes.bar_label(bars, [number(rates[name]) for name in names], padding=4)
    axes.set(xlim=(0, max(rates.values()) * 1.2), ylim=(slots - 0.5, -0.5), xticks=[])
    axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
    axes.tick_params(length=0, labelcolor=INK)
    axes.spines[:].set_visible(False)


def draw(runs: list[Run], path: Path) -> None:
    panels = list(panels_of(runs).items())
    rows = [panels[first : first + 2] for first in range(0, len(panels), 2)]
    slots = [max(len(rates) for _, rates in row) for row in rows]
    with matplotlib.rc_context({"font.size": 10, "text.color": INK, "svg.hashsalt": "chronicle"}):
        figure = Figure(figsize=(9, 0.6 + 0.5 * len(rows) + 0.27 * sum(slots)))
        figure.suptitle("Order sagas a second. Longer is faster; each panel has its own scale.")
        figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.1)
        grid = figure.add_gridspec(len(rows), 2, height_ratios=slots, hspace=0.08, wspace=0.05)
        for place, (title, rates) in enumerate(panels):
            draw_panel(figure.add_subplot(grid[place]), title, rates, slots[place // 2])
        figure.savefig(path, metadata={"Date": None})
