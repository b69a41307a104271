"""Joint limits, from Franka's control parameters. The Panda and the FR3 differ in nothing else."""

import math
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, compiled

# The robot faults on reaching a limit, and overshoots its reference a little: plans stay inside.
LIMIT_MARGIN = 0.01


class Limits(NamedTuple):
    """Per joint, in radians and seconds."""

    lower: Array
    upper: Array
    velocity: Array
    acceleration: Array
    jerk: Array
    # (3, 7). Towards a position limit that is `room` away, an FR3 allows a speed of only
    # sqrt(taper[0] * (room + taper[1])) - taper[2].
    taper: Array

    @property
    def bounds(self) -> Array:
        """(2, 7): the range that plans keep to."""
        return np.array([self.lower + LIMIT_MARGIN, self.upper - LIMIT_MARGIN])


PANDA = Limits(
    lower=np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973]),
    upper=np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973]),
    velocity=np.array([2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61]),
    acceleration=np.array([15.0, 7.5, 10.0, 12.5, 15.0, 20.0, 20.0]),
    jerk=np.array([7500.0, 3750.0, 5000.0, 6250.0, 7500.0, 10000.0, 10000.0]),
    taper=np.outer([1e6, 1.0, 0.0], np.ones(7)),
)
FR3 = Limits(
    lower=np.array([-2.7437, -1.7837, -2.9007, -3.0421, -2.8065, 0.5445, -3.0159]),
    upper=np.array([2.7437, 1.7837, 2.9007, -0.1518, 2.8065, 4.5169, 3.0159]),
    velocity=np.array([2.62, 2.62, 2.62, 2.62, 5.26, 4.18, 5.26]),
    acceleration=np.full(7, 10.0),
    jerk=np.full(7, 5000.0),
    taper=np.array(
        [
            [12.0, 5.17, 7.0, 8.0, 34.0, 11.0, 34.0],
            [0.0064, 0.0081, 0.0058, 0.006, 0.0036, 0.0035, 0.0037],
            [0.3, 0.2, 0.2, 0.3, 0.35, 0.35, 0.35],
        ]
    ),
)
LIMITS = {"panda": PANDA, "fr3": FR3}
HAND_SPEED, HAND_TURN_RATE = 1.7, 2.5  # metres and radians a second; the FR3 allows no less
READY = np.array([0, -1, 0, -3, 0, 2, 1]) * np.pi / 4
FINGER_OPEN = 0.04  # metres that each finger slides


@compiled
def speed_limit(limits: Limits, joint: int, position: float, direction: float) -> float:
    """How fast a joint may turn, from `position`, in the direction of that sign."""
    room = limits.upper[joint] - position if direction > 0 else position - limits.lower[joint]
    tapered = math.sqrt(limits.taper[0, joint] * max(room + limits.taper[1, joint], 0.0))
    return float(min(limits.velocity[joint], max(tapered - limits.taper[2, joint], 0.0)))


@compiled
def within_speed(limits: Limits, positions: Array, velocities: Array) -> Array:
    """Which of (n, 7) velocities are allowed, each at its position."""
    allowed = np.empty(velocities.shape, np.bool_)
    for i in range(len(velocities)):
        for j in range(7):
            rate = velocities[i, j]
            allowed[i, j] = rate == 0 or abs(rate) < speed_limit(limits, j, positions[i, j], rate)
    return allowed
