"""Checks of the running drivers against a config. They only listen, and read parameters."""
