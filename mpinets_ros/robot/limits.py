"""Joint limits, from Franka's control parameters."""

from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array


class Limits(NamedTuple):
    """Per joint, in radians and seconds."""

    lower: Array
    upper: Array
    velocity: Array
    acceleration: Array
    jerk: Array


PANDA = Limits(
    lower=np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973]),
    upper=np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973]),
    velocity=np.array([2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61]),
    acceleration=np.array([15.0, 7.5, 10.0, 12.5, 15.0, 20.0, 20.0]),
    jerk=np.array([7500.0, 3750.0, 5000.0, 6250.0, 7500.0, 10000.0, 10000.0]),
)
HAND_SPEED, HAND_TURN_RATE = 1.7, 2.5  # metres and radians a second
READY = np.array([0, -1, 0, -3, 0, 2, 1]) * np.pi / 4
FINGER_OPEN = 0.04  # metres that each finger slides

# The robot faults on reaching a limit, and overshoots its reference a little: plans stay inside.
LIMIT_MARGIN = 0.01
LOWER, UPPER = PANDA.lower + LIMIT_MARGIN, PANDA.upper - LIMIT_MARGIN
