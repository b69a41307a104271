"""Cropping, thinning and de-noising of a cloud, on a grid around the robot."""

import numpy as np

from mpinets_ros.compiled import Array, Vector, compiled, inner
from mpinets_ros.geometry.vectors import add, dot, minus, scaled, to_parent, vector
from mpinets_ros.robot.kinematics import SHOULDER

SPACING = 0.008  # metres
RANGE = 1.3  # points further from the shoulder are cropped; the arm reaches about 1.0
COMPANY = 4  # a voxel is noise unless it and its neighbours hold this many returns
_NEAR = 0, -1, 1, -2, 2  # the steps to a voxel's neighbours, nearest first
_SIDE = 2 * (int(RANGE / SPACING) + max(_NEAR) + 2)


@inner
def _voxel(point: Vector) -> int:
    """The flat index of a point's voxel; -1 if it is out of range or NaN."""
    offset = minus(point, SHOULDER)
    x, y, z = add((_SIDE / 2, _SIDE / 2, _SIDE / 2), offset, 1 / SPACING)
    inside = dot(offset, offset) < RANGE * RANGE
    return (int(z) * _SIDE + int(y)) * _SIDE + int(x) if inside else -1


@inner
def _has_company(grid: Array, sums: Array, voxel: int) -> bool:
    returns = 0.0
    for z in _NEAR:
        for y in _NEAR:
            for x in _NEAR:
                returns += sums[grid[voxel + (z * _SIDE + y) * _SIDE + x], 3]
            if returns >= COMPANY:
                return True
    return False


@compiled
def _thin(grid: Array, points: Array, base_from_camera: Array) -> Array:
    sums = np.empty((len(points) + 1, 4), np.float32)  # row 0 stands for every empty voxel
    sums[0] = 0
    voxels, count = np.empty(len(points) + 1, np.int32), 0
    places = np.empty(len(points), np.int32)
    for i in range(len(points)):  # a loop of its own, so that it is vectorised
        places[i] = _voxel(to_parent(base_from_camera, (points[i, 0], points[i, 1], points[i, 2])))
    for i, voxel in enumerate(places):
        if voxel < 0:
            continue
        row = grid[voxel]
        if row == 0:
            count += 1
            row = grid[voxel] = count
            voxels[row] = voxel
            sums[row, 0] = sums[row, 1] = sums[row, 2] = sums[row, 3] = 0
        for k in range(3):
            sums[row, k] += points[i, k]
        sums[row, 3] += 1
    means, kept = np.empty((count, 3), np.float32), 0
    for row in range(1, count + 1):
        if sums[row, 3] >= COMPANY or _has_company(grid, sums, voxels[row]):
            mean = scaled((sums[row, 0], sums[row, 1], sums[row, 2]), 1 / sums[row, 3])
            means[kept, 0], means[kept, 1], means[kept, 2] = to_parent(base_from_camera, mean)
            kept += 1
    grid[voxels[1 : count + 1]] = 0
    return means[:kept]


@compiled
def _unshared(grid: Array, points: Array, others: Array) -> Array:
    taken = np.array([_voxel(vector(others[i])) for i in range(len(others))], np.int64)
    taken = taken[taken >= 0]
    grid[taken] = 1
    alone = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        voxel = _voxel(vector(points[i]))
        alone[i] = voxel >= 0 and grid[voxel] == 0
    grid[taken] = 0
    return alone


class VoxelGrid:
    """Scratch space, empty between calls. Only the pages that are touched take memory."""

    def __init__(self) -> None:
        self._grid = np.zeros(_SIDE**3, np.int32)

    def thin(self, points: Array, base_from_camera: Array) -> Array:
        """The base-frame mean of the returns in each voxel, less those out of range or isolated."""
        return _thin(self._grid, points, base_from_camera)

    def unshared(self, points: Array, others: Array) -> Array:
        """Which of `points` are in range, and in a voxel that holds none of `others`."""
        return _unshared(self._grid, points, others)
