"""Vectors as tuples, for compiled code that must not allocate.

A frame is a (3, 4) array [R | t].
"""

import math

from mpinets_ros.compiled import Array, Vector, inner


@inner
def vector(row: Array) -> Vector:
    return row[0] * 1.0, row[1] * 1.0, row[2] * 1.0


@inner
def unit(axis: int) -> Vector:
    return 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)


@inner
def add(a: Vector, b: Vector, times: float) -> Vector:
    """a + times * b."""
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@inner
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inner
def scaled(a: Vector, times: float) -> Vector:
    return a[0] * times, a[1] * times, a[2] * times


@inner
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@inner
def column(frame: Array, k: int) -> Vector:
    """Axis k of a frame, or its origin for k = 3."""
    return frame[0, k] * 1.0, frame[1, k] * 1.0, frame[2, k] * 1.0


@inner
def rotate(frame: Array, v: Vector) -> Vector:
    return add(add(scaled(column(frame, 0), v[0]), column(frame, 1), v[1]), column(frame, 2), v[2])


@inner
def unrotate(frame: Array, v: Vector) -> Vector:
    return dot(column(frame, 0), v), dot(column(frame, 1), v), dot(column(frame, 2), v)


@inner
def to_parent(frame: Array, point: Vector) -> Vector:
    return add(rotate(frame, point), column(frame, 3), 1.0)


@inner
def to_local(frame: Array, point: Vector) -> Vector:
    return unrotate(frame, minus(point, column(frame, 3)))


@inner
def store(out: Array, at: int, v: Vector) -> None:
    out[at], out[at + 1], out[at + 2] = v
