"""From a goal and a cloud to a checked, timed motion."""
