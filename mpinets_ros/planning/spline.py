"""Uniform cubic B-splines, as (m, 7) control points over a parameter from 0 to m - 3.

Span k depends on rows k to k + 3 alone, so later rows can be replaced without a jolt.
"""

import numpy as np

from mpinets_ros.compiled import Array, compiled


@compiled
def evaluate(controls: Array, parameters: Array) -> Array:
    """(3, n, 7): the value and two derivatives. Three equal rows give an exact rest."""
    out = np.empty((3, len(parameters), 7))
    for i, parameter in enumerate(parameters):
        u = min(max(parameter, 0.0), len(controls) - 3.0)
        k = min(int(u), len(controls) - 4)
        s, r = u - k, k + 1 - u
        for j in range(7):
            a, b = controls[k + 1, j] - controls[k, j], controls[k + 2, j] - controls[k + 1, j]
            c = controls[k + 3, j] - controls[k + 2, j]
            out[0, i, j] = (
                controls[k + 1, j]
                + (c * s**3 - a * r**3 + b * (1 + 3 * s + 3 * s * s - 2 * s**3)) / 6
            )
            out[1, i, j] = a * r * r / 2 + b * (0.5 + s * r) + c * s * s / 2
            out[2, i, j] = (b - a) * r + (c - b) * s
    return out


def subdivided(controls: Array) -> Array:
    """The same curve with twice the spans."""
    finer = np.empty((2 * len(controls) - 3, 7))
    finer[::2] = (controls[:-1] + controls[1:]) / 2
    finer[1::2] = (controls[:-2] + 6 * controls[1:-1] + controls[2:]) / 8
    return finer
