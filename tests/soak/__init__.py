"""Consumer processes under kills, stalls and store faults, audited against an outside ledger."""
