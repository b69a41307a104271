"""A camera's pose with a coarse depth image: how far it saw in each direction."""

from dataclasses import dataclass

import numpy as np

from mpinets_ros.compiled import Array, compiled, inner
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.geometry.vectors import to_local, vector

# One pinhole for every camera, so that a cloud needs no intrinsics: 113 by 100 degrees, in cells
# of 1 cm at 1.6 m.
FOCAL, ROWS, COLUMNS = 160.0, 384, 480


@inner
def _cell(x: float, y: float, z: float) -> int:
    """The flat index of the cell that shows a point of the optical frame; -1 for none."""
    scale = FOCAL / z
    column, row = x * scale + COLUMNS / 2, y * scale + ROWS / 2
    inside = (z > 0) & (column >= 0) & (column < COLUMNS) & (row >= 0) & (row < ROWS)
    return int(row) * COLUMNS + int(column) if inside else -1


@compiled
def _nearest_depths(points: Array) -> Array:
    cells = np.empty(len(points), np.int32)
    for i in range(len(points)):  # a loop of its own, so that it is vectorised
        cells[i] = _cell(points[i, 0], points[i, 1], points[i, 2])
    depth = np.full(ROWS * COLUMNS + 1, np.inf, np.float32)  # the last takes what has no cell
    for i in range(len(points)):
        depth[cells[i]] = min(depth[cells[i]], points[i, 2])
    return depth[:-1]


@compiled
def _seen_beyond(depth: Array, base_from_camera: Array, points: Array) -> Array:
    beyond = np.full(len(points), np.nan, np.float32)
    for i in range(len(points)):
        x, y, z = to_local(base_from_camera, vector(points[i]))
        cell = _cell(x, y, z)
        if cell >= 0 and depth[cell] < np.inf:
            beyond[i] = depth[cell] - z
    return beyond


@dataclass(frozen=True, eq=False)
class View:
    pose: Pose  # the optical frame in the base frame
    depth: Array  # (ROWS, COLUMNS) metres to the nearest return in each cell; inf for no reading

    @classmethod
    def of(cls, points: Array, pose: Pose) -> "View":
        """From (n, 3) float32 points in the optical frame."""
        return cls(pose, _nearest_depths(points).reshape(ROWS, COLUMNS))

    def seen_beyond(self, points: Array) -> Array:
        """Metres that the camera saw past each base-frame point.

        Negative where the point is hidden, and NaN where the camera has no reading.
        """
        return _seen_beyond(self.depth.ravel(), self.pose.matrix, points)
