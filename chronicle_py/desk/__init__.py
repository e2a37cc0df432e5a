"""The methods of `SagaCoordinator` that operators use. `operations` does their work."""
