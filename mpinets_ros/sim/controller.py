"""A stand-in for ros2_control's joint_trajectory_controller, as Jazzy's behaves.

It commands effort and bridges from its last command. Like the original, it does not look for NaN
or for broken limits.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, kernel

STIFFNESS = np.array([600.0, 600, 600, 600, 250, 150, 50])  # Nm/rad, as the Franka drivers set
DAMPING = np.array([30.0, 30, 30, 30, 10, 10, 5])  # Nm s/rad
TORQUE = np.array([87.0, 87, 87, 87, 12, 12, 12])  # Nm
TORQUE_STEP = 1.0  # Nm a millisecond, which the driver enforces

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


def _polynomials(times: Array, states: Array, given: Array) -> Array:
    """(n, 6, 7): from each point on, the coefficients of powers of the time since that point."""
    lengths = np.diff(times)[:, None, None]
    scale, orders = lengths ** _POWERS[:3, None], np.minimum(given[:-1], given[1:])
    ends = np.stack([states[:-1] * scale, states[1:] * scale], axis=2).reshape(-1, 6, 7)
    segments = np.zeros((len(times), 6, 7))
    for order in set(orders):
        rows = np.flatnonzero(orders == order)
        segments[rows, : 2 * order] = _HERMITE[order] @ ends[rows, : 2 * order]
    segments[:-1] /= lengths ** _POWERS[:, None]
    segments[-1, 0] = states[-1, 0]
    return segments


@kernel
def _sample(times: Array, segments: Array, now: float, state: Array) -> None:
    i = len(times) - 1
    while i > 0 and times[i] > now:
        i -= 1
    t = now - times[i]
    for j in range(7):
        q, v, a = 0.0, 0.0, 0.0
        for power in range(5, -1, -1):
            q, v, a = q * t + segments[i, power, j], v * t + q, a * t + 2 * v
        state[0, j], state[1, j], state[2, j] = q, v, a


@kernel
def _pull(state: Array, q: Array, velocity: Array, torque: Array) -> None:
    for j in range(7):
        wanted = STIFFNESS[j] * (state[0, j] - q[j]) + DAMPING[j] * (state[1, j] - velocity[j])
        if math.isfinite(wanted):  # the monitor reports a NaN; MuJoCo would reset on it
            change = min(max(wanted, -TORQUE[j]), TORQUE[j]) - torque[j]
            torque[j] += min(max(change, -TORQUE_STEP), TORQUE_STEP)


class TrajectoryController:
    def __init__(self, joint_names: Sequence[str], q: Array) -> None:
        self._names = list(joint_names)
        self.state = np.array([q, np.zeros(7), np.zeros(7)])  # the reference: q, v, a
        self._time, self._times = 0.0, np.zeros(1)
        self._segments = _polynomials(self._times, self.state[None], np.array([3]))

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
        self._times, self._segments = times, _polynomials(times, states, np.array(given))

    def update(self, now: float, q: Array, velocity: Array, torque: Array) -> None:
        """Advance the reference to `now`, and change `torque` so as to pull the arm towards it."""
        self._time = now
        _sample(self._times, self._segments, now, self.state)
        _pull(self.state, q, velocity, torque)
