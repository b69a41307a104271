"""Points on the declared shapes of the cell: only those that the arm could come to."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.shapes import BOX, surface_cloud
from mpinets_ros.perception.body import shape_distances
from mpinets_ros.perception.observation import no_points
from mpinets_ros.perception.voxels import RANGE, SPACING
from mpinets_ros.robot.kinematics import SHOULDER

_BEYOND = 0.02  # metres outside the workspace, so that a shape flush with it keeps that face


def _trimmed(shape: Array, region: Array) -> Array | None:
    """A shape with the same faces within the region's reach; None if it has none there."""
    rotation, origin, half = shape[:3, :3], shape[:3, 3], shape[3, :3]
    corners = (np.array(list(product(*region.T))) - origin) @ rotation
    shoulder = (SHOULDER - origin) @ rotation
    low = np.maximum(corners.min(0), shoulder - RANGE) - SPACING
    high = np.minimum(corners.max(0), shoulder + RANGE) + SPACING
    start, end = np.maximum(low, -half), np.minimum(high, half)
    if (start >= end).any():
        return None
    spans = (start == low) & (end == high)
    if shape[3, 3] != BOX:
        start[:2], end[:2] = -half[:2], half[:2]
    elif spans.sum() == 2:  # a wall right across the region: the arm cannot get behind it
        k = int(spans.argmin())
        start[k], end[k] = (start[k], high[k]) if shoulder[k] < start[k] else (low[k], end[k])
    trimmed = shape.copy()
    trimmed[:3, 3], trimmed[3, :3] = origin + rotation @ (start + end) / 2, (end - start) / 2
    return trimmed


def declared_points(shapes: Sequence[Array], workspace: Array) -> Array:
    """`workspace`: (2, 3), its low and high corners."""
    region = workspace + np.array([[-_BEYOND], [_BEYOND]])
    solids = [solid for shape in shapes if (solid := _trimmed(shape, region)) is not None]
    points = surface_cloud(solids, SPACING) if solids else no_points()
    inside = ((points >= region[0]) & (points <= region[1])).all(axis=1)
    points = points[inside & (np.linalg.norm(points - SHOULDER, axis=1) < RANGE)]
    for solid in solids:
        points = points[shape_distances(points, solid) > -SPACING]  # not buried in another
    return points
