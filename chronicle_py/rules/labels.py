"""The labels by which a store finds sagas: a state, perhaps with a suffix."""

UNSTARTED = "unstarted"
PURGING = "purging"
PURGED = "purged"
EMPTIED = "emptied"
"""A placeholder whose messages have all been delivered or set aside."""

ATTENTION = "+attention"
RETRYING = "+retrying"

RESERVED = "~chronicle."
"""The names of records that are no sagas start with this."""


def state_in(label: str) -> str:
    return label.partition("+")[0]
