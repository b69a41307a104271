"""Many goals on the simulated graph, under faults."""
