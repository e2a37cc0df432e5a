"""What encryption costs. Two coordinators take turns in one process, so that both meet the same noise."""

import secrets
from functools import partial
from statistics import median

from benchmarks.orders import OrderSaga, run_order
from benchmarks.workload import Figures, drive, ledger
from chronicle_py import AesCipher, SagaCoordinator

TURN = 0.1


async def encryption(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """The order saga. Neither coordinator has a worker, which would find the other's sagas."""
    runs: dict[str, list[Figures]] = {"plain": [], "sealed": []}
    cipher = AesCipher([secrets.token_bytes(32)])
    async with (
        SagaCoordinator([OrderSaga], store=url, worker=False) as plain,
        SagaCoordinator([OrderSaga], store=url, worker=False, cipher=cipher) as sealed,
    ):
        turns = [("plain", plain), ("sealed", sealed)]
        for _ in range(1 + int(seconds / TURN)):
            turns.reverse()
            for name, coordinator in turns:
                runs[name].append(await drive(partial(run_order, coordinator), in_flight, TURN))
    ledger.check()
    return {
        f"{name}_{figure}": median(run[figure] for run in samples)
        for name, samples in runs.items()
        for figure in ("rate", "cpu_us")
    }
