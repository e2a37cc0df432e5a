"""What sagas mean. Nothing here awaits, does I/O or reads a clock: the time is an argument."""
