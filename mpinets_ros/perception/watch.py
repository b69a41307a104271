"""Whether a camera's calibration still fits what it shows of the arm."""

import math

import numpy as np

from mpinets_ros.compiled import Array, inner, kernel
from mpinets_ros.geometry.vectors import minus, norm, to_local, to_parent, vector
from mpinets_ros.perception.alignment import Fit
from mpinets_ros.perception.body import Body
from mpinets_ros.perception.view import View, cell_of
from mpinets_ros.robot.kinematics import HAND
from mpinets_ros.robot.model import POINTS

# What passes: 1 cm and 1 degree, and 12 mm more because the real shells lie inside the model.
OFFSET, ANGLE = 0.022, math.radians(1.0)
# Not on link 5, whose hull spans a hollow 6 cm deep, nor on the hand, which may be another.
_PROBES = POINTS[(POINTS[:, 3] < HAND) & (POINTS[:, 3] != 5)][:800]
_NEAREST = 0.3  # metres from a camera, within which it may read anything
_FEWEST_MISSING = 6


@inner
def _all_beyond(view: View, row: int, column: int, cells: int, depth: float) -> bool:
    """Whether every cell around one has a reading, and that reading is beyond `depth`."""
    rows, columns = view.depth.shape
    if not (cells <= row < rows - cells and cells <= column < columns - cells):
        return False
    for r in range(row - cells, row + cells + 1):
        for c in range(column - cells, column + cells + 1):
            if (r - row) ** 2 + (c - column) ** 2 <= cells * cells + cells and not (
                depth < view.depth[r, c] < math.inf
            ):
                return False
    return True


@kernel
def _missing(view: View, frames: Array) -> int:
    """How many probes the camera sees through, along with every place they could appear in."""
    count = 0
    for probe in _PROBES:
        point, body = vector(probe), int(probe[3])
        now = to_parent(frames[0, body], point)
        local, moved = to_local(view.pose, now), minus(to_parent(frames[-1, body], point), now)
        row, column = cell_of(view, local)
        slack = OFFSET + ANGLE * norm(local) + norm(moved)
        if row >= 0 and local[2] > _NEAREST and view.depth[row, column] > local[2] + slack:
            cells = slack * view.pinhole[0] * norm(local) / local[2] ** 2
            count += _all_beyond(view, row, column, int(cells) + 1, local[2] + slack)
    return count


def verdict(view: View, body: Body, fit: Fit | None) -> tuple[bool | None, str]:
    """Whether the calibration fits, and a sentence. None if too little of the arm shows."""
    if _missing(view, body.frames) >= _FEWEST_MISSING:
        return False, "The camera sees through the place where the arm should be."
    if fit is None:
        return None, "The camera shows too little of the arm to check its calibration."
    offset = float(np.linalg.norm(fit.shift))
    sentence = f"The camera shows the arm {1000 * offset:.0f} mm from where it should be."
    return offset <= OFFSET + ANGLE * fit.reach, sentence
