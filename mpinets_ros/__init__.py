"""Reach any pose with a Franka Panda, from a depth camera, on a CPU."""
