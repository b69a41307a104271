"""Pairs camera frames with the joint state at their stamps."""

import math
from collections import deque
from typing import Generic, TypeVar

from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.joints import ArmState, JointHistory

Frame = TypeVar("Frame")
WAITING = 8  # frames that may wait for their joint states
CLOCK_JUMP = 0.5  # seconds backwards beyond which a stamp is a new timeline, not a late frame


class FrameQueue(Generic[Frame]):
    """Hands out the newest frame that the joint states cover, and drops all before it."""

    def __init__(self, joints: JointHistory) -> None:
        self._joints, self._last = joints, -math.inf
        self._frames: deque[tuple[float, Frame]] = deque(maxlen=WAITING)

    def __len__(self) -> int:
        return len(self._frames)

    def add(self, stamp: float, frame: Frame) -> None:
        if not self._last - CLOCK_JUMP <= stamp <= self._last:  # not a repeat or a straggler
            self._frames.append((stamp, frame))

    def pop(self) -> tuple[float, Frame, ArmState] | None:
        """None if no frame is ready. Raises Fault once many in a row have found no joint state."""
        finger = self._joints.finger
        for stamp, frame in reversed(self._frames):
            if finger is not None and (q := self._joints.at(stamp)) is not None:
                while self._frames.popleft()[1] is not frame:
                    pass
                self._last = stamp
                return stamp, frame, ArmState(q, finger)
        if len(self._frames) < WAITING:
            return None
        self._joints.require()
        skew = self._frames[-1][0] - self._joints.stamp
        raise Fault(
            "clock_skew",
            f"The camera's stamps are {abs(skew):.2f} s {'ahead of' if skew > 0 else 'behind'} "
            "the newest joint state's.",
        )
