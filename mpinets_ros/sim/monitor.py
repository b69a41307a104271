"""Joint limits, judged as the robot judges them: by backward differences at 1 kHz."""

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.robot.limits import Limits, within_speed

PERIOD = 0.001  # seconds


class LimitMonitor:
    """`broken` names each limit that a stream of positions has reached."""

    def __init__(self, label: str, q: Array, limits: Limits, smooth: bool) -> None:
        """`smooth`: whether acceleration and jerk are judged, besides position and velocity."""
        self.broken: set[str] = set()
        self._label, self._limits, self._recent = label, limits, np.tile(q, (3, 1))
        self._rates = ["acceleration", "jerk"] if smooth else []

    def add(self, positions: Array) -> None:
        """`positions`: (n, 7), carrying on from the last call."""
        q, limits = np.concatenate([self._recent, positions]), self._limits
        self._recent, values = q[-3:], (q[1:] - q[:-1]) / PERIOD
        self._judge("position", (q > limits.lower) & (q < limits.upper))
        self._judge("velocity", within_speed(limits, q[1:], values))
        for name in self._rates:
            values = (values[1:] - values[:-1]) / PERIOD
            self._judge(name, np.abs(values) < getattr(limits, name))

    def _judge(self, name: str, within: Array) -> None:
        if not within.all():
            joints = np.flatnonzero(~within.all(axis=0))
            self.broken.update(f"{self._label} {name} of joint {joint + 1}" for joint in joints)
