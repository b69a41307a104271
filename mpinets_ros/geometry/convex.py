"""The gap between two convex bodies, by the Gilbert-Johnson-Keerthi iteration."""

import math
from collections.abc import Callable
from typing import Any

from mpinets_ros.compiled import Vector, inner
from mpinets_ros.geometry.vectors import add, cross, dot, minus, norm, scaled

TOLERANCE = 2e-4  # metres by which a gap may be understated, plus 3% of it


@inner
def _on_segment(a: Vector, b: Vector) -> Vector:
    edge = minus(b, a)
    return add(a, edge, min(max(-dot(a, edge) / (dot(edge, edge) + 1e-30), 0.0), 1.0))


@inner
def _on_triangle(newest: Vector, b: Vector, c: Vector) -> Vector:
    """The point nearest the origin, of those not on the old edge from b to c."""
    normal = cross(minus(b, newest), minus(c, newest))
    sides = dot(cross(newest, b), normal), dot(cross(b, c), normal), dot(cross(c, newest), normal)
    if min(sides[0], min(sides[1], sides[2])) > 1e-18:
        return scaled(normal, dot(newest, normal) / dot(normal, normal))
    first, second = _on_segment(newest, b), _on_segment(newest, c)
    return first if dot(first, first) < dot(second, second) else second


@inner
def refine(newest: Vector, a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, Vector]:
    """The point nearest the origin on a triangle of `newest` and two others, and those two."""
    ab, bc, ca = _on_triangle(newest, a, b), _on_triangle(newest, b, c), _on_triangle(newest, c, a)
    if dot(ab, ab) <= min(dot(bc, bc), dot(ca, ca)):
        return ab, a, b
    return (bc, b, c) if dot(bc, bc) <= dot(ca, ca) else (ca, c, a)


def gap_function(
    difference: Callable[[Any, Vector], Vector],
) -> Callable[..., tuple[float, Vector]]:
    """Build `gap(pair, guess, enough)` from the support function of a pair's difference A - B.

    `gap` returns a lower bound on the distance, tight unless above `enough` and at most zero on
    contact, with the direction that moves A away. `guess` is a first such direction.
    """

    @inner
    def gap(pair: Any, guess: Vector, enough: float) -> tuple[float, Vector]:
        nearest = a = b = c = guess
        bound, away = -math.inf, guess
        for iteration in range(24):
            length = norm(nearest)
            if length < TOLERANCE and iteration > 0:
                break
            direction = scaled(nearest, 1 / max(length, 1e-12))
            newest = difference(pair, scaled(direction, -1.0))
            if dot(newest, direction) > bound:
                bound, away = dot(newest, direction), direction
            if bound >= enough or (iteration > 0 and bound > 0.97 * length - TOLERANCE):
                break
            if iteration == 0:
                nearest = a = b = c = newest
            else:
                nearest, b, c = refine(newest, a, b, c)
                a = newest
        return bound, away

    return gap
