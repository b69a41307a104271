"""Kinematics, limits and collision geometry of the Panda."""
