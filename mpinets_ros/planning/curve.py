"""From a path with corners to a smooth curve."""

import math
from collections.abc import Iterator

import numpy as np

from mpinets_ros.compiled import Array, compiled
from mpinets_ros.geometry.cloud import Cloud
from mpinets_ros.planning.check import Rules, first_fault
from mpinets_ros.planning.guard import push_clear
from mpinets_ros.planning.polyline import arc_lengths, points_at
from mpinets_ros.planning.spline import evaluate, subdivided

WIDEST, NARROWEST, GRADE = 0.2, 0.002, 0.3  # radians between control points, and their growth
FEWEST_SPANS = 8  # so that even a short curve can be forked from while the arm is on it
LEVER = 0.1  # metres that a corner is cut by, per radian of spacing and radian of turn
ON_A_LEG, AT_ITS_CORNER = 0.04, 0.012  # spacings that keep a straight leg straight
SHARES = (1.0, 0.45, 0.2, 0.05)  # of the estimated spacing, tried in turn


@compiled
def _spacings(cloud: Cloud, rules: Rules, path: Array) -> Array:
    """For each corner, the spacing of control points that cuts it no more than there is room."""
    lengths, spacings = arc_lengths(path), np.full(len(path), WIDEST)
    for i in range(1, len(path) - 1):
        before = lengths[i] - lengths[i - 1] + 1e-12
        after = lengths[i + 1] - lengths[i] + 1e-12
        square = 1e-9
        for j in range(7):
            square += (
                (path[i + 1, j] - path[i, j]) / after - (path[i, j] - path[i - 1, j]) / before
            ) ** 2
        cut = LEVER * math.sqrt(square)
        spacings[i] = push_clear(cloud, rules, path[i].copy(), cut * WIDEST, 0) / cut
    return spacings


@compiled
def _controls(path: Array, spacings: Array) -> Array:
    lengths, distances = arc_lengths(path), [0.0]
    widest = min(max(lengths[-1] / FEWEST_SPANS, NARROWEST), WIDEST)
    while True:
        spacing = widest
        for i in range(len(path)):
            spacing = min(
                spacing, max(spacings[i], NARROWEST) + GRADE * abs(distances[-1] - lengths[i])
            )
        left = lengths[-1] - distances[-1]
        if left <= spacing:
            distances.append(lengths[-1])
            return points_at(path, np.array(distances))
        distances.append(
            distances[-1] + (spacing if left > 3 * spacing else left / math.ceil(left / spacing))
        )


def is_clear(cloud: Cloud, rules: Rules, curve: Array, u: float = 0.0) -> bool:
    """Whether a curve keeps to the rules from the parameter `u` on."""
    parameters = np.arange(u, len(curve) - 2.75, 0.25)
    return first_fault(cloud, rules, evaluate(curve, parameters)[0]) < 0


def curves(
    cloud: Cloud, rules: Rules, path: Array, leaving: int = 1, arriving: int = 1
) -> Iterator[Array]:
    """The control points of curves along a clear path, each closer to it. They are not checked.

    So many rows at its start and at its end are straight legs.
    """
    spacings = _spacings(cloud, rules, path)
    for leg in spacings[:leaving], spacings[::-1][:arriving]:
        if len(leg) > 1:
            leg[:], leg[-1] = np.minimum(leg, ON_A_LEG), min(leg[-1], AT_ITS_CORNER)
    for share in SHARES:
        points = _controls(path, share * spacings)
        # A mirrored point beyond each end puts the curve's end on the path's.
        yield subdivided(
            np.vstack([2 * points[0] - points[1], points, 2 * points[-1] - points[-2]])
        )
