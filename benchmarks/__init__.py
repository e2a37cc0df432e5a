"""The benchmarks. `python -m benchmarks` runs groups of them, and `python -m benchmarks.case` runs one."""
