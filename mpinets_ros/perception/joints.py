"""Recent joint states, read by name, for look-up at any instant."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.perception.fault import Fault
from mpinets_ros.robot.limits import FINGER_OPEN
from mpinets_ros.robot.surface import robot_points

KEPT = 2.0  # seconds of history
LONGEST_GAP = 0.15  # seconds between two states that are still interpolated
FINGER_AGE = 1.0  # seconds; the drivers report the fingers at 15 Hz, or less while they move


class ArmState(NamedTuple):
    q: Array
    finger: float

    def distance(self, other: "ArmState") -> float:
        """The furthest that a point of the robot moves between the two states, in metres."""
        return float(np.linalg.norm(robot_points(*self) - robot_points(*other), axis=1).max())


class JointHistory:
    """The arm and the fingers may come in one message or two, in any order, among other joints."""

    def __init__(self, robot: RobotSettings) -> None:
        self._names, self._finger_name = robot.joint_names, robot.finger_names[0]
        self._finger_is_fixed = robot.fixed_finger >= 0
        self.finger = robot.fixed_finger if self._finger_is_fixed else None
        self._finger_stamp = -math.inf
        self._stamps: deque[float] = deque()
        self._positions: deque[list[float]] = deque()

    def add(self, stamp: float, names: Sequence[str], positions: Sequence[float]) -> None:
        """A state that lacks one of the seven, or is not finite, is ignored, and so goes stale."""
        known = dict(zip(names, positions))
        finger = known.get(self._finger_name, math.nan)
        if math.isfinite(finger) and not self._finger_is_fixed:
            self.finger, self._finger_stamp = min(max(finger, 0.0), FINGER_OPEN), stamp
        q = [known.get(name, math.nan) for name in self._names]
        if not math.isfinite(sum(q)):
            return
        while self._stamps and self._stamps[-1] >= stamp:  # the clock went back
            self._stamps.pop()
            self._positions.pop()
        self._stamps.append(stamp)
        self._positions.append(q)
        while self._stamps[0] < stamp - KEPT:
            self._stamps.popleft()
            self._positions.popleft()

    @property
    def stamp(self) -> float:
        """Of the newest state; -inf before the first."""
        return self._stamps[-1] if self._stamps else -math.inf

    def require(self) -> ArmState:
        """The newest state. Raises Fault unless the arm and, lately, the fingers were reported."""
        if not self._stamps:
            names = f"{self._names[0]} to {self._names[-1]}"
            raise Fault("no_joint_states", f"No joint state with {names} has arrived.")
        if self.finger is None:
            raise Fault(
                "no_joint_states",
                f"No joint state with {self._finger_name} has arrived. "
                "Add the gripper's topic to joint_topics, or set fixed_finger.",
            )
        apart = abs(self.stamp - self._finger_stamp)
        if apart > FINGER_AGE and not self._finger_is_fixed:
            raise Fault(
                "stale_joint_states",
                f"The newest states of the arm and of {self._finger_name} are "
                f"{apart:.1f} s apart; the limit is {FINGER_AGE:g} s.",
            )
        return ArmState(np.array(self._positions[-1]), self.finger)

    def at(self, stamp: float) -> Array | None:
        """The seven positions at `stamp`; None where the history does not cover it."""
        i = bisect_left(self._stamps, stamp)
        if i == len(self._stamps):
            return None
        after = np.array(self._positions[i])
        if self._stamps[i] == stamp:
            return after
        gap = self._stamps[i] - self._stamps[i - 1]
        if i == 0 or gap > LONGEST_GAP:
            return None
        return after + (self._stamps[i] - stamp) / gap * (self._positions[i - 1] - after)
