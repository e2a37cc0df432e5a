"""What was measured, kept in a file for each group and store so that separate runs print together."""

import statistics
from pathlib import Path

from pydantic import BaseModel


class Result(BaseModel):
    """A row, with a figure for each round."""

    what: str
    unit: str
    measured: list[float] = []
    against: str = ""
    baseline: list[float] = []
    at_least: float | None = None
    at_most: float | None = None
    failure: str | None = None

    @property
    def judged(self) -> list[float]:
        """Each round's ratio, or with no baseline, its figure."""
        if not self.baseline:
            return self.measured
        return [ours / theirs for ours, theirs in zip(self.measured, self.baseline, strict=False)]

    @property
    def verdict(self) -> str:
        if self.failure:
            return "failed"
        median = statistics.median(self.judged)
        if self.at_least is not None:
            return "met" if median >= self.at_least else "missed"
        if self.at_most is not None:
            return "met" if median <= self.at_most else "missed"
        return ""


class Run(BaseModel):
    group: str
    store: str
    method: str = ""
    setting: list[str] = []
    """The hardware and the versions."""
    results: list[Result] = []
    lines: list[dict[str, str | float]] = []
    """What a benchmark with a harness of its own printed."""
    failure: str | None = None

    @property
    def failures(self) -> list[str]:
        return [*dict.fromkeys(filter(None, [self.failure, *(result.failure for result in self.results)]))]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{self.group}-{self.store}.json").write_text(self.model_dump_json(indent=1))


def load_runs(folder: Path) -> list[Run]:
    return [Run.model_validate_json(path.read_text()) for path in folder.glob("*.json")]
