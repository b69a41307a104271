"""The map of unseen space: which 2 cm cubes around the robot nothing is known of.

It is a boolean array of SHAPE, true where unseen. Cube (0, 0, 0) has its low corner at ORIGIN.
"""

from mpinets_ros.compiled import Array, Vector, inner
from mpinets_ros.geometry.field import CELL, CELLS, ORIGIN
from mpinets_ros.geometry.vectors import minus, scaled

SIDE = CELL / 2
SHAPE = 2 * CELLS[0], 2 * CELLS[1], 2 * CELLS[2]


@inner
def is_unseen(unseen: Array, point: Vector) -> bool:
    """What lies beyond the map is unseen too."""
    x, y, z = scaled(minus(point, ORIGIN), 1 / SIDE)
    inside = 0 <= x < SHAPE[0] and 0 <= y < SHAPE[1] and 0 <= z < SHAPE[2]
    return not inside or bool(unseen[int(x), int(y), int(z)])
