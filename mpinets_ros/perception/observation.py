"""What perception knows at one instant."""

from dataclasses import dataclass, field

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.perception.view import View


def no_points() -> Array:
    return np.empty((0, 3), np.float32)


@dataclass(frozen=True, eq=False)
class Observation:
    """Points are (n, 3) float32 in the base frame, in metres."""

    stamp: float  # of the capture, in seconds
    scene: Array  # everything but the robot, at most 1 cm apart where the camera resolves that
    ages: Array  # (n,) seconds since each scene point was last seen
    robot: Array = field(default_factory=no_points)  # from the model, at the stamp
    target: Array = field(default_factory=no_points)  # a hand at the goal, if there is one
    viewpoint: Array | None = None  # the main camera's position
    views: tuple[View, ...] = ()  # what each camera saw; these do not travel in the ROS cloud
    unseen: Array | None = None  # a map of geometry/unseen.py; None if all counts as seen
