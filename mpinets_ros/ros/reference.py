"""The curve that the controller has been told to follow, on the ROS clock.

A message is stamped with the time of its making, and repeats what is left of the earlier windows
before the new one begins. So the controller plays the checked curve exactly, however long the
message takes to arrive, provided that it is in before the new window begins. A zero stamp would
shift each window by its own latency, and the controller would bridge the gaps unchecked.
"""

import math

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.planning.trajectory import Window

KEPT = 2.0  # seconds of the past
CLOSEST = 1e-4  # seconds between points; nearer ones make the controller's quintic ill-conditioned
STILL = 1e-9  # radians


class Reference:
    def __init__(self, q: Array) -> None:
        self.rest = q  # where the arm ends if nothing more is sent
        self.end = -math.inf  # and when it gets there
        self._start = q
        self._windows: list[tuple[float, Window]] = []

    def state(self, time: float) -> Array:
        """(3, 7): positions, velocities and accelerations."""
        for begin, window in reversed(self._windows):
            if begin <= time:
                return np.array(window.state(time - begin))
        return np.array([self._start, np.zeros(7), np.zeros(7)])

    def is_playing(self, time: float) -> bool:
        """Whether a window still moves the arm."""
        return bool(self._windows) and time < self.end

    def extend(self, begin: float, window: Window) -> bool:
        """Follow `window` from `begin` on. False if that changes nothing: the arm stays at rest."""
        times = np.r_[0.0, window.knot_times]
        positions = window.at(times)
        if not np.abs(positions[0] - self.state(begin)[0]).max() < 1e-6:
            raise RuntimeError("the window does not begin where the arm will be")
        if not np.isfinite(positions).all():
            raise RuntimeError("the window is not finite")
        away = np.flatnonzero(np.abs(positions - positions[-1]).max(axis=1) > STILL)
        if not len(away) and self.end <= begin:
            return False
        self.rest, self.end = positions[-1], begin + (times[away[-1] + 1] if len(away) else 0.0)
        self._windows = [entry for entry in self._windows if entry[0] < begin] + [(begin, window)]
        while len(self._windows) > 1 and self._windows[1][0] < begin - KEPT:
            del self._windows[0]
        return True

    def points(self, now: float) -> tuple[Array, Array]:
        """Times from `now`, and the (n, 3, 7) states that reproduce the curve."""
        ends = [begin for begin, _ in self._windows[1:]] + [math.inf]
        # Until the first window begins there is no point, so the controller bridges to it from
        # its own last command, which may differ a little from where the arm is.
        first = max(now, self._windows[0][0])
        times, states = [np.array([first - now])], [self.state(first)[None]]
        for (begin, window), end in zip(self._windows, ends):
            if end > now:
                own = np.r_[0.0, window.knot_times]
                own = own[(own > now - begin) & (own < end - begin)]
                if len(own):
                    times.append(own + (begin - now))
                    states.append(np.stack(window.state(own), axis=1))
        time, state = np.concatenate(times), np.concatenate(states)
        kept = np.r_[True, np.diff(time) > CLOSEST]
        time, state = time[kept], state[kept]
        state[-1] = self.rest, np.zeros(7), np.zeros(7)  # the controller wants exact zeros
        return time, state
