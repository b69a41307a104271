"""Depth images of triangles. Without a GPU this is ten times as fast as OpenGL."""

import math

import numpy as np

from mpinets_ros.compiled import Array, Vector, inner, kernel
from mpinets_ros.geometry.vectors import add, cross, dot, scaled, to_parent, vector

NEAR, FAR = 0.25, 9.0  # metres; outside them a pixel reads 0, as an L515's does
Pinhole = tuple[float, float, float, float]  # fx, fy, cx, cy


@inner
def _in_pixels(form: Vector, pinhole: Pinhole) -> Vector:
    """A linear function of the ray (x, y, 1), as one of (column, row, 1)."""
    fx, fy, cx, cy = pinhole
    return form[0] / fx, form[1] / fy, form[2] - form[0] * cx / fx - form[1] * cy / fy


@inner
def _fill(a: Vector, b: Vector, c: Vector, pinhole: Pinhole, nearness: Array) -> None:
    """A ray meets the triangle if it is on the inner side of the plane through each edge.

    That holds for corners behind the camera too, so nothing has to be clipped.
    """
    volume = dot(a, cross(b, c))
    if volume >= 0 or max(a[2], b[2], c[2]) <= 0:  # it faces away, or is behind
        return
    edges = (
        _in_pixels(scaled(cross(a, b), 1 / volume), pinhole),
        _in_pixels(scaled(cross(b, c), 1 / volume), pinhole),
        _in_pixels(scaled(cross(c, a), 1 / volume), pinhole),
    )
    plane = add(add(edges[0], edges[1], 1.0), edges[2], 1.0)
    top, bottom = 0.0, nearness.shape[0] - 1.0
    if min(a[2], b[2], c[2]) > 0:
        heights = a[1] / a[2], b[1] / b[2], c[1] / c[2]
        top = max(top, pinhole[1] * min(heights) + pinhole[3])
        bottom = min(bottom, pinhole[1] * max(heights) + pinhole[3])
    for row in range(math.ceil(top), math.floor(bottom) + 1):
        left, right = 0.0, nearness.shape[1] - 1.0
        for slope, rise, offset in edges:
            at_zero = rise * row + offset
            if slope > 0:
                left = max(left, -at_zero / slope - 1e-6)
            elif slope < 0:
                right = min(right, -at_zero / slope + 1e-6)
            elif at_zero < 0:
                right = -1.0
        if left <= right:
            first = math.ceil(left)
            span = nearness[row, first : math.floor(right) + 1]
            step = np.float32(plane[0])
            start = np.float32(dot(plane, (first * 1.0, row * 1.0, 1.0)))
            for i in range(len(span)):
                span[i] = max(span[i], start + step * np.float32(np.int32(i)))


@kernel
def draw(triangles: Array, owners: Array, frames: Array, pinhole: Pinhole, nearness: Array) -> None:
    """Raise each pixel of `nearness` to 1 / depth of the triangles that it shows.

    Triangle i is anticlockwise from outside, and given in `frames[owners[i]]`, which is a pose in
    the optical frame.
    """
    for i in range(len(triangles)):
        frame, corners = frames[owners[i]], triangles[i]
        a, b = to_parent(frame, vector(corners[0])), to_parent(frame, vector(corners[1]))
        _fill(a, b, to_parent(frame, vector(corners[2])), pinhole, nearness)


@kernel
def measure(nearness: Array, noise: Array, millimetres: Array) -> None:
    """Flat arrays. `noise` is in metres at 1 m."""
    for i in range(len(nearness)):
        depth = np.float32(1) / nearness[i]
        depth += noise[i] * depth * depth
        in_range = (depth > np.float32(NEAR)) & (depth < np.float32(FAR))
        millimetres[i] = np.int32(np.float32(1000) * depth + np.float32(0.5)) if in_range else 0
