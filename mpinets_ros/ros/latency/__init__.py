"""How long the real nodes take from a depth frame to a command, on the wall clock."""
