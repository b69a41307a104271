"""The `mpinets` command."""
