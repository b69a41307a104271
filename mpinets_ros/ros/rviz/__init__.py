"""Goals from RViz: its tools, and its interactive markers."""
