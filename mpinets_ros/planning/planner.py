"""The entry point for planning."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.arrays import number_within
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.planning.check import END_MARGIN
from mpinets_ros.planning.errors import PlanningError, Reason
from mpinets_ros.planning.follower import Follower
from mpinets_ros.planning.goals import distinct, exact_solutions
from mpinets_ros.planning.motion import Motion
from mpinets_ros.planning.request import (
    Options,
    checked_cloud,
    checked_joints,
    checked_options,
    checked_target,
)
from mpinets_ros.planning.route import routes
from mpinets_ros.planning.servo import Servo
from mpinets_ros.planning.trajectory import Trajectory
from mpinets_ros.planning.warmup import warm_up
from mpinets_ros.policy.inference import SHIPPED, load_weights
from mpinets_ros.robot.limits import FINGER_OPEN, READY

HORIZON = 0.25  # seconds that a window goes on for before it brakes


class Planner:
    """Plans for one Panda. Poses are of hand_tcp in link0; units are metres, radians and seconds.

    Args:
        weights: A policy file. None is the one shipped in the package.
        fallback: Whether a search answers when no rollout of the policy passes the check.
        margin: The gap kept to the cloud. It narrows to 4 mm at an end that is near something.
        speed: From 0.01 to 1. At a half, a motion takes twice as long.
        time_limit: Seconds after which `plan` gives up.
    """

    def __init__(
        self,
        weights: str | Path | None = None,
        fallback: bool = True,
        *,
        margin: float = END_MARGIN,
        speed: float = 1.0,
        time_limit: float = 0.8,
    ) -> None:
        self._defaults = checked_options(FINGER_OPEN, margin, speed)
        self._time_limit = number_within(time_limit, 0, np.inf, "time_limit (seconds)")
        self._fallback = bool(fallback)
        self._weights = load_weights(SHIPPED if weights is None else Path(weights))
        warm_up(self._weights)

    def _options(self, finger: float, margin: float | None, speed: float | None) -> Options:
        usual = self._defaults
        return checked_options(
            finger,
            usual.margin if margin is None else margin,
            usual.speed if speed is None else speed,
        )

    def plan(
        self,
        start: Any,
        target: Any,
        points: Any,
        viewpoint: Any = None,
        finger: float = FINGER_OPEN,
        *,
        margin: float | None = None,
        speed: float | None = None,
    ) -> Trajectory:
        """A checked motion from rest at `start` to `target`: a Pose or seven joint positions.

        Args:
            points: An Observation, or (n, 3) points at most 1 cm apart, without the robot's own.
            viewpoint: The camera's position, or None if the points show every surface.
            finger: How far each finger is open.

        Raises:
            ValueError: An argument is malformed.
            PlanningError: The problem has no answer, or none was found in time.
        """
        deadline = time.monotonic() + self._time_limit
        start, target = checked_joints(start, "start"), checked_target(target)
        options, cloud = self._options(finger, margin, speed), checked_cloud(points, viewpoint)
        for route in routes(self._weights, self._fallback, cloud, start, target, options):
            if route and (motion := Motion.at_rest(start).along(route, 0.0)):
                trajectory = Trajectory(motion.controls[1:], route)
                if trajectory.keeps_to(cloud, route.rules):
                    return trajectory
            if time.monotonic() > deadline:
                break
        tried = (
            "Neither the policy nor the search found a" if self._fallback else "The policy found no"
        )
        raise PlanningError(Reason.NO_PATH, f"{tried} clear path to the target.")

    def servo(
        self,
        start: Any,
        target: Any,
        finger: float = FINGER_OPEN,
        *,
        margin: float | None = None,
        speed: float | None = None,
        horizon: float = HORIZON,
        path: Trajectory | None = None,
    ) -> Servo:
        """Closed-loop motion from rest at `start`. Given a plan as `path`, it sets out along it."""
        start, target = checked_joints(start, "start"), checked_target(target)
        options = self._options(finger, margin, speed)
        if path is not None and not _checked_plan(path).route.is_for(start, target, options):
            raise ValueError("path was planned for another start, target, finger, margin or speed")
        return Servo(
            self._weights,
            self._fallback,
            start,
            target,
            options,
            path.route if path else None,
            horizon,
        )

    def follow(self, trajectory: Trajectory, *, horizon: float = HORIZON) -> Follower:
        """Open-loop motion along a plan, in windows that are checked against the latest cloud."""
        return Follower(_checked_plan(trajectory).at(0), trajectory.route, horizon)

    def ik(self, target: Pose, count: int = 8) -> Array:
        """(n <= count, 7) exact solutions within the limits, over 0.2 rad apart and widely spread.

        Empty if the pose is out of reach. Collisions are not looked at.
        """
        if not isinstance(target, Pose):
            raise ValueError(f"target must be a Pose, not {type(target).__name__}")
        if number_within(count, 1, 1000, "count") % 1:
            raise ValueError(f"count must be a whole number, not {count}")
        solutions = exact_solutions(target.matrix, READY, 320)
        order = np.linalg.norm(solutions - READY, axis=1).argsort()
        for apart in (1.6, 0.8, 0.4, 0.2):
            if len(chosen := distinct(solutions, order, apart, int(count))) == count:
                break
        return chosen


def _checked_plan(trajectory: Any) -> Trajectory:
    if not isinstance(trajectory, Trajectory):
        raise ValueError(
            f"expected a trajectory from Planner.plan, not {type(trajectory).__name__}"
        )
    return trajectory
