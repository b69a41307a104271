"""Depth images to points in the optical frame: x right, y down, z forward."""

import math
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, compiled

FAR = 20.0  # metres: where a pixel that reports "nothing in range" is put


class Intrinsics(NamedTuple):
    """A pinhole, in pixels. The centre of the first pixel is (0, 0)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float


@compiled
def _deproject(depth: Array, scale: float, fx: float, fy: float, cx: float, cy: float) -> Array:
    points = np.empty((depth.size, 3), np.float32)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = depth[row, column] * scale
            z = min(z, FAR) if z > 0 else math.nan
            i = row * depth.shape[1] + column
            points[i, 0], points[i, 1], points[i, 2] = (
                (column - cx) * z / fx,
                (row - cy) * z / fy,
                z,
            )
    return points


def deproject(depth: Array, intrinsics: Intrinsics, scale: float = 1.0) -> Array:
    """(pixels, 3) float32, with NaN rows for no reading. `scale` is metres per unit of depth."""
    width, height, *pinhole = intrinsics
    if depth.shape != (height, width):
        raise ValueError(
            f"the image is {depth.shape[1]}x{depth.shape[0]} but its camera info is for "
            f"{width}x{height}"
        )
    if not (np.isfinite(pinhole).all() and min(pinhole[:2]) > 0):
        raise ValueError(f"the camera info has no usable fx, fy, cx, cy: {pinhole}")
    return _deproject(np.array(depth, np.float32), float(scale), *map(float, pinhole))
