"""Soak each store with kills, stalls and server restarts, and audit the outcome."""

import argparse
import asyncio
import os
import sys

from tests.soak.run import soak
from tests.soak.stores import SERVERS, own_store

KILLS_PER_RESTART = 20


def main():
    durable = ["sqlite", *SERVERS]
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--stores", nargs="+", choices=[*durable, "split"], default=durable)
    parser.add_argument("--messages", type=int, default=100_000, help="distinct; a tenth come twice")
    parser.add_argument("--kills", type=int, default=200, help="there are half as many stalls")
    parser.add_argument("--seed", type=int, default=0, help="of the order of deliveries and faults")
    parser.add_argument("--lease", type=float, default=3, help="seconds; raise it on a slow or busy machine")
    options = parser.parse_args()
    if options.messages < 1 or options.kills < 0:
        parser.error("--messages must be from 1, and --kills from 0")
    os.environ["CHRONICLE_REQUIRE_SERVERS"] = "1"
    failed = False
    for kind in options.stores:
        with own_store(kind) as (spec, restart):
            restarts = -(-options.kills // KILLS_PER_RESTART) if restart else 0
            faults = {"kills": options.kills, "stalls": options.kills // 2, "store_faults": restarts}
            outcome = asyncio.run(
                soak(
                    spec,
                    options.messages,
                    **faults,
                    store_fault=restart,
                    seed=options.seed,
                    lease=options.lease,
                )
            )
        print(f"{kind}: {outcome}", flush=True)
        failed |= bool(outcome.findings)
    return failed


sys.exit(main())
