"""A bag, run through the perception and policy nodes."""
