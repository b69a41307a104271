"""Motion in short windows, each checked against the latest cloud and ending at rest."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.arrays import number_within
from mpinets_ros.geometry.cloud import Cloud
from mpinets_ros.planning.curve import is_clear
from mpinets_ros.planning.errors import PlanningError, Reason
from mpinets_ros.planning.motion import Motion
from mpinets_ros.planning.request import Options, Target, checked_cloud, checked_target
from mpinets_ros.planning.reroute import reroutes
from mpinets_ros.planning.route import Route, routes
from mpinets_ros.planning.spline import evaluate
from mpinets_ros.planning.timing import TICK
from mpinets_ros.planning.trajectory import State, Status, TimedCurve, Window
from mpinets_ros.policy.inference import Weights

TRIES_PER_STEP = 3  # slices of route finding, so that no search stalls the loop
STEPS_PER_SEARCH = 45  # before it begins again, on the latest cloud
MOVING = Status(State.MOVING, "on_the_way", "Moving to the target.")
STOPPED = Status(State.STOPPED, "stop_requested", "Stopped on request.")
BLOCKED = Status(State.WAITING, "path_blocked", "The planned path is blocked.")
NO_WAY = Status(State.WAITING, Reason.NO_PATH.value, "No way to the target has been found yet.")
TURNING = Status(State.MOVING, "rerouting", "Slowing down to take another way.")


class Follower:
    """Feeds out one planned route, and waits while it is blocked. Made by `Planner.follow`."""

    def __init__(self, start: Array, route: Route | None, horizon: float) -> None:
        self._horizon = number_within(horizon, 2 * TICK, np.inf, "horizon (seconds)")
        self._motion = self._before = replace(Motion.at_rest(start, np.nan), route=route)
        self._stopped, self._time = False, -np.inf

    @property
    def path(self) -> Array:
        """(n, 7) configurations along the way that is still ahead."""
        route = self._motion.route
        if route is None or self._stopped:
            return np.empty((0, 7))
        return np.asarray(
            evaluate(route.curve, np.arange(self._motion.u, len(route.curve) - 2.0))[0]
        )

    def step(self, t: float, points: Any, viewpoint: Any = None) -> Window:
        """The motion from time `t` on, given the latest cloud. Its own time 0 is `t`."""
        cloud = checked_cloud(points, viewpoint)
        motion = self._since(t)
        if self._stopped:
            return self._commit(motion.braked(), STOPPED)
        if motion.route and motion.x == 0 and self._is_at_target(motion):
            return self._commit(motion.braked(), _arrival(motion.route) if motion.still else MOVING)
        return self._commit(*self._go_on(cloud, motion))

    def stop(self, t: float) -> Window:
        """Brake along the path from time `t`. Later steps stay stopped."""
        motion, self._stopped = self._since(t), True
        return self._commit(motion.braked(), STOPPED)

    def withdraw(self) -> None:
        """Forget the last window, because it was never sent. The one before it stands."""
        dropped, self._motion = self._motion, self._before
        if self._motion.x == 0:  # the arm has not set out, so a route found for it still fits
            progress = np.tile(dropped.progress[3], (4, 1))
            if len(self._motion.controls) == 4:
                self._motion = replace(self._motion, route=dropped.route, progress=progress)

    def _since(self, t: float) -> Motion:
        t = number_within(t, -1e12, 1e12, "t (seconds)")
        if t < self._time:
            raise ValueError(f"t must not go back, but went from {self._time} to {t}")
        if np.isnan(self._motion.origin):
            self._motion = replace(self._motion, origin=t)
        self._time, self._before = t, self._motion.since(t)
        return self._before

    def _commit(self, motion: Motion, status: Status) -> Window:
        self._motion = motion
        return Window(
            motion.controls,
            self._phase(motion),
            status,
            motion.route.source if motion.route else None,
        )

    def _phase(self, motion: Motion) -> float:
        return max(self._time - motion.origin, 0.0) / TICK

    def _is_at_target(self, motion: Motion) -> bool:
        return motion.route is not None and motion.u >= len(motion.route.curve) - 3 - 1e-9

    def _checked(self, cloud: Cloud, motion: Motion, route: Route, u: float) -> Motion | None:
        ahead = motion.along(route, u, self._horizon)
        passes = ahead and TimedCurve(ahead.controls, self._phase(ahead)).keeps_to(
            cloud, route.rules
        )
        return ahead if passes else None

    def _go_on(self, cloud: Cloud, motion: Motion) -> tuple[Motion, Status]:
        route = motion.route
        if route and is_clear(cloud, route.rules, route.curve, motion.u):
            ahead = self._checked(cloud, motion, route, motion.u)
            if ahead:
                return ahead, MOVING
        return motion.braked(), BLOCKED


class Servo(Follower):
    """Runs the policy again on every cloud. Made by `Planner.servo`."""

    def __init__(
        self,
        weights: Weights,
        fallback: bool,
        start: Array,
        target: Target,
        options: Options,
        route: Route | None,
        horizon: float,
    ) -> None:
        super().__init__(start, route, horizon)
        self._weights, self._fallback, self._options = weights, fallback, options
        self._target = route.target if route else target
        self._search: Iterator[Route | None] | None = None
        self._search_steps = 0

    def retarget(self, target: Any) -> None:
        """Head for another target from the next step on, even after `stop`."""
        self._target, self._stopped, self._search = checked_target(target), False, None

    def _is_at_target(self, motion: Motion) -> bool:
        return (
            super()._is_at_target(motion)
            and motion.route is not None
            and motion.route.target is self._target
        )

    def _go_on(self, cloud: Cloud, motion: Motion) -> tuple[Motion, Status]:
        old = motion.route
        kept = (
            super()._go_on(cloud, motion)
            if old and old.target is self._target
            else (motion.braked(), TURNING)
        )
        serves = kept[1] is MOVING
        if serves or motion.x > 0:
            self._search = None
        try:
            if old and motion.x > 0:
                for route, u in reroutes(
                    self._weights, cloud, old, motion.u, motion.x, self._target, serves
                ):
                    if ahead := self._checked(cloud, motion, route, u):
                        return ahead, MOVING
            elif not serves:
                ahead = self._set_out(cloud, motion)
                return (ahead, MOVING) if ahead else (kept[0], NO_WAY)
        except PlanningError as error:
            self._search = None
            return kept[0], Status(State.WAITING, error.reason.value, str(error))
        return kept if serves else (kept[0], TURNING)

    def _set_out(self, cloud: Cloud, motion: Motion) -> Motion | None:
        """Work a little more on a route from rest. It may have begun on an earlier cloud."""
        self._search_steps += 1
        if self._search is None or self._search_steps > STEPS_PER_SEARCH:
            start, self._search_steps = motion.controls[3], 0
            self._search = routes(
                self._weights, self._fallback, cloud, start, self._target, self._options
            )
        tries = 0
        for route in self._search:
            if route is None:
                tries += 1
                if tries == TRIES_PER_STEP:
                    return None
            elif is_clear(cloud, route.rules, route.curve) and (
                ahead := self._checked(cloud, motion, route, 0.0)
            ):
                self._search = None
                return ahead
        self._search = None
        return None


def _arrival(route: Route) -> Status:
    metres, radians = route.miss
    if metres + radians < 1e-5:
        return Status(State.ARRIVED, "at_target", "At the target.")
    off = f"{1000 * metres:.1f} mm and {np.degrees(radians):.1f} degrees"
    return Status(
        State.ARRIVED,
        "near_target",
        f"At the nearest pose that can be taken, {off} from the target.",
    )
