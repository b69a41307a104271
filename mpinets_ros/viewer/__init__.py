"""Pictures of the simulated cell."""
