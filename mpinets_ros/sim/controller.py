"""A stand-in for ros2_control's joint_trajectory_controller, as Jazzy's behaves.

It commands effort and bridges from its last command. Like the original, it does not look for NaN
or for broken limits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array

STIFFNESS = np.array([600.0, 600, 600, 600, 250, 150, 50])  # Nm/rad, as the Franka drivers set
DAMPING = np.array([30.0, 30, 30, 30, 10, 10, 5])  # Nm s/rad

# From (q0, q1, v0, v1, a0, a1), as many as are given, to a polynomial over a segment of length 1.
_POWERS = np.arange(6)
_AT_ENDS = np.array(
    [[1, 0, 0, 0, 0, 0], [1, 1, 1, 1, 1, 1], [0, 1, 0, 0, 0, 0], _POWERS,
     [0, 0, 2, 0, 0, 0], _POWERS * (_POWERS - 1)]
)  # fmt: skip
_HERMITE = {given: np.linalg.inv(_AT_ENDS[: 2 * given, : 2 * given]) for given in (1, 2, 3)}


class Point(NamedTuple):
    time_from_start: float
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    accelerations: Sequence[float] = ()

    @property
    def given(self) -> int:
        """1, 2 or 3: how many of position, velocity and acceleration shape the curve."""
        return 1 if not len(self.velocities) else 2 if not len(self.accelerations) else 3


class Command(NamedTuple):
    stamp: float  # 0 starts on receipt
    joint_names: Sequence[str]
    points: Sequence[Point]


class TrajectoryController:
    def __init__(self, joint_names: Sequence[str], q: Array) -> None:
        self._names = list(joint_names)
        self.state = np.array([q, np.zeros(7), np.zeros(7)])  # the reference: q, v, a
        self._time = 0.0
        self._times, self._states, self._given = np.zeros(1), self.state[None], [3]

    def _check(self, command: Command, now: float) -> None:
        if sorted(command.joint_names) != sorted(self._names):
            raise ValueError(f"the joints {list(command.joint_names)} are not the controller's")
        if not command.points:
            raise ValueError("the trajectory has no points")
        for i, point in enumerate(command.points):
            sizes = len(point.positions), len(point.velocities) or 7, len(point.accelerations) or 7
            if sizes != (7, 7, 7):
                raise ValueError(f"point {i} does not have a value for each joint")
            if i and point.time_from_start <= command.points[i - 1].time_from_start:
                raise ValueError(f"time is not strictly increasing at point {i}")
        last = command.points[-1]
        if any(abs(v) > np.finfo(np.float32).eps for v in last.velocities):
            raise ValueError("the velocity of the last point is not zero")
        if command.stamp and command.stamp + last.time_from_start < now:
            raise ValueError("the trajectory ends in the past")

    def accept(self, command: Command, now: float) -> None:
        """Replace the running trajectory, or raise ValueError and keep it."""
        self._check(command, now)
        states = np.zeros((len(command.points), 3, 7))
        for state, point in zip(states, command.points):
            state[: point.given] = point[1 : 1 + point.given]
        states = states[:, :, [list(command.joint_names).index(name) for name in self._names]]
        times = (command.stamp or now) + np.array([p.time_from_start for p in command.points])
        given = [point.given for point in command.points]
        if now < times[0]:  # one segment bridges to the first point; otherwise the reference jumps
            times, given = np.r_[self._time, times], [3, *given]
            states = np.concatenate([self.state[None], states])
        self._times, self._states, self._given = times, states, given

    def torque(self, now: float, q: Array, velocity: Array) -> Array:
        """Advance the reference to `now`, and pull the arm towards it."""
        i = int(self._times.searchsorted(now, "right"))
        self._time = now
        self.state = self._states[-1] if i == len(self._times) else self._between(i - 1, now)
        return STIFFNESS * (self.state[0] - q) + DAMPING * (self.state[1] - velocity)

    def _between(self, i: int, now: float) -> Array:
        given, length = min(self._given[i : i + 2]), self._times[i + 1] - self._times[i]
        scale = length ** _POWERS[:3, None]
        ends = (self._states[i : i + 2] * scale)[:, :given].swapaxes(0, 1).reshape(-1, 7)
        s = (now - self._times[i]) / length
        basis = np.array(
            [[1, s, s**2, s**3, s**4, s**5], [0, 1, 2 * s, 3 * s**2, 4 * s**3, 5 * s**4],
             [0, 0, 2, 6 * s, 12 * s**2, 20 * s**3]]
        )  # fmt: skip
        return basis[:, : 2 * given] @ _HERMITE[given] @ ends / scale
