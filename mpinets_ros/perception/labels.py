"""An observation as the float32 rows of a labelled cloud."""

import numpy as np

from mpinets_ros.compiled import Array, compiled
from mpinets_ros.perception.observation import Observation, no_points

ROBOT, SCENE, TARGET, CAMERA = range(4)  # the values of `label`
FIELDS = "x", "y", "z", "label", "age"


@compiled
def _fill(rows: Array, points: Array, label: int) -> None:
    for i in range(len(points)):
        rows[i, 0], rows[i, 1], rows[i, 2] = points[i, 0], points[i, 1], points[i, 2]
        rows[i, 3], rows[i, 4] = label, 0


@compiled
def _sorted(rows: Array) -> tuple[Array, Array, Array]:
    """The points and ages in the order of their labels, and where each label's begin and end."""
    points, ages = np.empty((len(rows), 3), np.float32), np.empty(len(rows), np.float32)
    ends, n = np.zeros(CAMERA + 2, np.int64), np.uint32(0)
    for label in range(CAMERA + 1):
        for i in range(len(rows)):
            if rows[i, 3] == np.float32(label):
                points[n, 0], points[n, 1], points[n, 2] = rows[i, 0], rows[i, 1], rows[i, 2]
                ages[n] = rows[i, 4]
                n = np.uint32(n + 1)
        ends[label + 1] = n
    return points, ages, ends


def labelled_rows(observation: Observation) -> Array:
    camera = no_points() if observation.viewpoint is None else observation.viewpoint[None]
    parts = observation.robot, observation.scene, observation.target, camera
    rows, first = np.empty((sum(map(len, parts)), len(FIELDS)), np.float32), 0
    for label, points in enumerate(parts):
        _fill(rows[first:], np.require(points, np.float32, ["C", "W", "A"]), label)
        first += len(points)
    rows[len(observation.robot) :][: len(observation.scene), 4] = observation.ages
    return rows


def from_rows(stamp: float, rows: Array) -> Observation:
    points, ages, ends = _sorted(rows)
    robot, scene, target, cameras = map(slice, ends[:-1], ends[1:])
    viewpoint = points[cameras][0].astype(np.float64) if len(points[cameras]) else None
    return Observation(stamp, points[scene], ages[scene], points[robot], points[target], viewpoint)
