"""Scenes, the expert, data sets and training."""
