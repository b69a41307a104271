"""The part that a user would write. It knows the cell only from the labelled cloud."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.cluster.hierarchy import fclusterdata
from scipy.optimize import least_squares

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.geometry.shapes import box, cylinder
from mpinets_ros.robot.limits import READY
from mpinets_ros.ros.client import Client
from mpinets_ros.ros.status import Status

DOWN = 1, 0, 0, 0
TABLE = np.array([[0.25, -0.5, -0.05], [0.8, 0.5, 0.35]])  # the corners of where to look


def find_can(scene: Array) -> tuple[Array, float, float]:
    """The centre, radius and height of the narrowest thing that stands on the table."""
    points = scene[(scene == scene.clip(*TABLE)).all(axis=1)].astype(float)
    table = float(np.median(points[:, 2]))
    points = points[points[:, 2] > table + 0.02]
    labels = fclusterdata(points[:, :2], 0.03, "distance")
    things = [points[labels == label] for label in set(labels) if (labels == label).sum() > 30]
    can = min(things, key=lambda thing: np.ptp(thing[:, :2], axis=0).max())
    side = can[can[:, 2] < can[:, 2].max() - 0.015, :2]
    guess = [*can[:, :2].mean(axis=0), 0.03]
    x, y, radius = least_squares(lambda c: np.hypot(*(side - c[:2]).T) - c[2], guess).x
    top = float(np.median(can[np.hypot(*(can[:, :2] - (x, y)).T) < radius / 2, 2]))
    return np.array([x, y, (table + top) / 2]), radius, top - table


def move_can(
    client: Client, grip: Callable[[bool], None], scene: Array, place: Array
) -> Iterator[Status]:
    """Yields the outcome of each motion: go on only if it arrived. `grip(True)` closes the hand."""
    centre, radius, height = find_can(scene)
    there = np.array([*place, centre[2] + 0.002])
    to_grasp, around = np.array([0, 0, height / 2 - 0.02]), (0.1, 0.1, height + 0.03)

    yield client.go_to(Pose(centre + to_grasp, DOWN), approach=0.06, touch=box(centre, around))
    grip(True)
    client.attach("can", cylinder(centre, radius, height))
    yield client.go_to(Pose(there + to_grasp, DOWN), retreat=0.04, approach=0.04)
    grip(False)
    client.detach("can")
    yield client.go_to(READY, retreat=0.06, touch=box(there, around))
