"""Runs a group's trials in interleaved rounds, each in a new process and on an empty store."""

import json
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.plan import Figure, Row, Trial
from benchmarks.results import Result
from benchmarks.stores import Host
from benchmarks.workload import Figures

CHECKOUT = Path(__file__).parents[1]
TIMEOUT = 900


class Failed(Exception):
    """A process gave no figures."""


def run_module(*command: str) -> str:
    """What `python -m` prints. Its errors go to stderr, and their last line into `Failed`."""
    arguments, pipe = [sys.executable, "-m", *command], subprocess.PIPE
    with subprocess.Popen(arguments, cwd=CHECKOUT, stdout=pipe, stderr=pipe, text=True) as child:
        try:
            printed, errors = child.communicate(timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            stuck = psutil.Process(child.pid)
            for process in [*stuck.children(recursive=True), stuck]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            raise Failed(f"Stopped after {TIMEOUT} s") from None
    if child.returncode:
        print(errors, file=sys.stderr)
        raise Failed(errors.strip().rpartition("\n")[2] or f"Exit status {child.returncode}")
    return printed


def run_trial(trial: Trial, host: Host, seconds: float) -> Figures:
    with host.empty_store() as url:
        flags = f"--store={url}", f"--seconds={seconds}", f"--server-pid={host.pid}"
        printed = run_module("benchmarks.case", trial.case, *trial.options, *flags)
    figures: Figures = json.loads(printed.splitlines()[-1])
    return figures


def run_rows(rows: list[Row], host: Host, rounds: int, seconds: float) -> list[Result]:
    trials = list(dict.fromkeys(trial for row in rows for trial in row.trials))
    samples: dict[Trial, list[Figures]] = defaultdict(list)
    failures: dict[Trial, str] = {}
    for number in range(1, rounds + 1):
        # Back and forth, so that a machine that is slowing down favours nobody.
        for trial in trials if number % 2 else reversed(trials):
            if trial in failures or (trial.once and number > 1):
                continue
            print(f"  round {number}:", trial.case, *trial.options, file=sys.stderr)
            try:
                samples[trial].append(run_trial(trial, host, seconds))
            except Failed as failure:
                failures[trial] = f"{trial.case}: {failure}"

    def values(figure: Figure | None) -> list[float]:
        return [sample[figure.name] for sample in samples[figure.trial]] if figure else []

    def result(row: Row) -> Result:
        failure = next((failures[trial] for trial in row.trials if trial in failures), None)
        compared = {"measured": row.measured, "baseline": row.baseline}
        figures = {name: [] if failure else values(figure) for name, figure in compared.items()}
        return Result.model_validate(vars(row) | figures | {"failure": failure})

    return [result(row) for row in rows]
