"""`retry --all` and `assign --all`. They record the act, and leave the work to the workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from chronicle_py import CaseGroup, SagaCoordinator
from chronicle_py.cli.opening import require_name
from chronicle_py.cli.output import confirm, print_json, print_table, progress, remark, say
from chronicle_py.presentation.text import age, amount, counted


@dataclass(frozen=True)
class Bulk:
    """The cases that a command line selects, and how to go about them."""

    saga: str | None
    filters: dict[str, Any]
    dry_run: bool
    yes: bool
    json: bool
    by: str
    note: str | None

    @property
    def is_asked_for(self) -> bool:
        """Whether an option was given that means nothing for one saga."""
        return self.dry_run or any(each is not None for each in (self.saga, *self.filters.values()))

    async def retry(self, coordinator: SagaCoordinator, old: bool) -> None:
        groups = await self._groups(coordinator)
        skipped = 0 if old else sum(group.old for group in groups)
        count = sum(group.retryable for group in groups) - skipped
        if self._goes_ahead(count, f"Retry {counted(count, 'case')}?"):
            with progress("Recording", count) as done:
                count = await coordinator.retry_all(
                    self.saga, **self.filters, old=old, by=self.by, note=self.note, progress=done
                )
        if self.json:
            print_json({"retried": count, "skipped_as_old": skipped, "dry_run": self.dry_run})
            return
        say(f"{'Would retry' if self.dry_run else 'Recorded a retry of'} {counted(count, 'case')}.")
        if skipped:
            say(
                f"Skipped {counted(skipped, 'case')} whose keys were first used over 23 hours ago, as the "
                "service may have forgotten them and would act twice. To retry them too, pass --old."
            )
        if count and not self.dry_run:
            remark("The workers do the work. Follow it with `chronicle stats`.")

    async def assign(self, coordinator: SagaCoordinator, to: str | None) -> None:
        groups = await self._groups(coordinator)
        count = sum(group.cases - group.owners.get(to, 0) for group in groups)
        claimed = sum(n for group in groups for owner, n in group.owners.items() if owner not in (None, to))
        taken = f", {claimed:,} of them from other owners" if claimed else ""
        if self._goes_ahead(count, f"Assign {counted(count, 'case')} to {to or 'nobody'}{taken}?"):
            with progress("Recording", count) as done:
                count = await coordinator.assign_all(
                    to, self.saga, **self.filters, by=self.by, note=self.note, progress=done
                )
        if self.json:
            print_json({"assigned": count, "dry_run": self.dry_run})
        else:
            did = "Would assign" if self.dry_run else "Assigned"
            say(f"{did} {counted(count, 'case')} to {to or 'nobody'}.")

    async def _groups(self, coordinator: SagaCoordinator) -> list[CaseGroup]:
        await require_name(coordinator, self.saga)
        groups = await coordinator.case_groups(self.saga, **self.filters)
        if not self.json:
            print_groups(groups)
        return groups

    def _goes_ahead(self, count: int, question: str) -> bool:
        if self.dry_run or not count:
            return False
        if not self.yes:
            confirm(question)
        return True


def print_groups(groups: Sequence[CaseGroup]) -> None:
    """Each cell but the figures is what a filter takes."""
    print_table(
        ("CASES", "OLDEST", "VALUE", "SAGA", "REASON", "SERVICE", "ERROR"),
        [
            (
                *(f"{group.cases:,}", age(group.since), amount(group.value)),
                *(group.saga, group.reason, group.service or "", group.error or ""),
            )
            for group in groups
        ],
    )
