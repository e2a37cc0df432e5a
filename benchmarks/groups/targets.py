"""The order saga beside the peers and the floor."""

from benchmarks.plan import Row, trial

PEERS = {"dbos": "DBOS", "eventsourcing": "eventsourcing", "python_cqrs": "python-cqrs", "floor": "the floor"}
TARGETS: dict[str, dict[int, dict[str, float]]] = {
    "sqlite": {64: {"dbos": 30, "eventsourcing": 8, "floor": 0.75}, 1: {"floor": 0.9}},
    "postgres": {64: {"dbos": 15, "eventsourcing": 5, "floor": 0.5}, 1: {"floor": 0.8}},
    "redis": {64: {"floor": 0.55}},
    "mongo": {64: {"floor": 0.6}},
    "memory": {1: {"python_cqrs": 1}},
}


def rows(store: str, shrink: int) -> list[Row]:
    return [
        Row(
            f"{in_flight} in flight",
            "sagas/s",
            trial("chronicle", in_flight=in_flight)["rate"],
            PEERS[peer],
            trial(peer, in_flight=in_flight)["rate"],
            at_least=ratio,
        )
        for in_flight, ratios in TARGETS[store].items()
        for peer, ratio in ratios.items()
    ]
