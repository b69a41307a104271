"""Timed motions that end at rest."""

from typing import Any, NamedTuple

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.arrays import numbers
from mpinets_ros.geometry.cloud import Cloud
from mpinets_ros.planning.check import Rules, first_fault
from mpinets_ros.planning.errors import Code
from mpinets_ros.planning.route import Route
from mpinets_ros.planning.spline import evaluate
from mpinets_ros.planning.timing import TICK
from mpinets_ros.robot.limits import Limits, within_speed


class State(Code):
    MOVING = "moving"
    ARRIVED = "arrived"
    WAITING = "waiting"
    STOPPED = "stopped"


class Status(NamedTuple):
    state: State
    reason: str  # a code
    message: str  # a sentence


class TimedCurve:
    """A cubic B-spline in time. Its velocity and acceleration are continuous, and end at zero."""

    def __init__(self, controls: Array, phase: float = 0.0) -> None:
        """`controls` are TICK apart; time 0 is `phase` of a tick into the first span."""
        self._controls, self._phase = controls, phase
        self.duration: float = (len(controls) - 3 - phase) * TICK

    @property
    def knot_times(self) -> Array:
        """The times in (0, duration] between which the curve is one cubic."""
        return (np.arange(1, len(self._controls) - 2) - self._phase) * TICK

    def state(self, t: Any) -> tuple[Array, Array, Array]:
        """Positions, velocities and accelerations, (7,) or (n, 7). They hold beyond the ends."""
        times = numbers(t, "t").astype(np.float64)
        if np.isnan(times).any():
            raise ValueError("t must not be NaN")
        ticks = np.where(times < self.duration, np.maximum(times, 0) / TICK + self._phase, np.inf)
        q, slope, bend = evaluate(self._controls, ticks.ravel()).reshape(3, *times.shape, 7)
        return q, slope / TICK, bend / TICK**2

    def at(self, t: Any) -> Array:
        """Joint positions at a time, or at each of several."""
        return self.state(t)[0]

    def keeps_to(self, cloud: Cloud, rules: Rules, limits: Limits) -> bool:
        """The last word on a motion: whether all of it is clear, and within the limits.

        Differences of the control points bound the derivatives. With accelerations in bounds, a
        TICK is too long for the jerk not to be.
        """
        steps = np.diff(self._controls, axis=0)
        q = evaluate(self._controls, np.arange(self._phase, len(self._controls) - 2.5, 0.5))[0]
        return bool(
            within_speed(limits, self._controls[1:], steps / TICK).all()
            and (np.abs(np.diff(steps, axis=0)) < limits.acceleration * TICK**2).all()
            and ((q >= limits.lower - 2e-6) & (q <= limits.upper + 2e-6)).all()
            and first_fault(cloud, rules, q) < 0
        )


class Trajectory(TimedCurve):
    """A whole plan, from rest to rest."""

    def __init__(self, controls: Array, route: Route, unseen: bool) -> None:
        super().__init__(controls)
        self.route = route
        self.unseen = unseen  # whether it passes through unseen space, and so goes slowly there

    @property
    def source(self) -> str:
        """Who found the path: "policy" or "fallback"."""
        return self.route.source

    @property
    def miss(self) -> tuple[float, float]:
        """Metres and radians from the end to the target: zero, unless that pose cannot be taken."""
        return self.route.miss


class Window(TimedCurve):
    """What to do from now on, should no further window come."""

    def __init__(self, controls: Array, phase: float, status: Status, source: str | None) -> None:
        super().__init__(controls, phase)
        self.status, self.source = status, source
