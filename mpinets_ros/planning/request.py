"""A caller's arguments, checked."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.arrays import finite_vector, number_within
from mpinets_ros.geometry.cloud import Cloud, index_cloud
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.observation import Observation
from mpinets_ros.planning.check import END_MARGIN
from mpinets_ros.robot.limits import FINGER_OPEN, PANDA

Target = Pose | Array
LARGEST_MARGIN = 0.05


@dataclass(frozen=True)
class Options:
    """What holds for the whole of a motion."""

    finger: float
    margin: float
    speed: float


def checked_options(finger: Any, margin: Any, speed: Any) -> Options:
    return Options(
        # An open hand reads a little over its nominal stroke, and a closed one under zero.
        max(
            number_within(finger, -0.001, FINGER_OPEN + 0.001, "finger (metres, half the opening)"),
            0.0,
        ),
        number_within(margin, END_MARGIN, LARGEST_MARGIN, "margin (metres)"),
        number_within(speed, 0.01, 1, "speed"),
    )


def checked_joints(value: Any, name: str) -> Array:
    q = finite_vector(value, 7, name)
    for j in np.flatnonzero((q < PANDA.lower - 1e-6) | (q > PANDA.upper + 1e-6)):
        raise ValueError(
            f"{name} has joint {j + 1} at {q[j]:.4f}, outside its limits of "
            f"{PANDA.lower[j]} to {PANDA.upper[j]} radians"
        )
    return q


def checked_target(target: Any) -> Target:
    return (
        target
        if isinstance(target, Pose)
        else checked_joints(target, "a target that is not a Pose")
    )


def same_target(a: Target, b: Target) -> bool:
    first, second = (t.matrix if isinstance(t, Pose) else t for t in (a, b))
    return np.array_equal(first, second)


def checked_cloud(points: Any, viewpoint: Any) -> Cloud:
    if isinstance(points, Observation):
        return index_cloud(points.scene, points.viewpoint if viewpoint is None else viewpoint)
    return index_cloud(points, viewpoint)
