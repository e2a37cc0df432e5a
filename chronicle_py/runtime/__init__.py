"""What the pipeline runs on: locks, leases, calls into users' code, and background work."""
