"""Joint limits, judged as the robot judges them: by backward differences at 1 kHz."""

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.robot.limits import PANDA

PERIOD = 0.001  # seconds


class LimitMonitor:
    """`broken` names each limit that a stream of positions has reached."""

    def __init__(self, label: str, q: Array, orders: int = 3) -> None:
        """`orders`: how many of velocity, acceleration and jerk to judge."""
        self.broken: set[str] = set()
        self._label, self._recent = label, np.tile(q, (3, 1))
        self._rates = ["velocity", "acceleration", "jerk"][:orders]

    def add(self, positions: Array) -> None:
        """`positions`: (n, 7), carrying on from the last call."""
        values = np.concatenate([self._recent, positions])
        self._recent = values[-3:]
        self._judge("position", (values > PANDA.lower) & (values < PANDA.upper))
        for name in self._rates:
            values = np.diff(values, axis=0) / PERIOD
            self._judge(name, np.abs(values) < getattr(PANDA, name))

    def _judge(self, name: str, within: Array) -> None:
        for joint in np.flatnonzero(~within.all(axis=0)):
            self.broken.add(f"{self._label} {name} of joint {joint + 1}")
