"""The scene as the policy senses it: the nearest surface point, and how hidden a place is.

Space is cut into 4 cm cells of eight 2 cm octants. An octant keeps its most central point, and
each cell knows the nearest occupied one. So the answers hardly depend on a cloud's density.
The same functions fill and read a field when planning and, on CPU or GPU, when training.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, Vector, inner
from mpinets_ros.geometry.vectors import dot, minus, scaled, unit

# A point's code is three 10-bit counts of UNIT from ORIGIN. The grid holds all the arm can touch.
UNIT, CELL = 0.0025, 0.04
ORIGIN = (-1.12, -1.12, -0.52)
CELLS = (56, 56, 48)
NO_POINT = (1 << 30) - 1  # the code of a far corner

# Cells lie in one flat array, with enough empty ones around that a sweep needs no bounds.
SWEEP = 7  # cells searched each way
STRIDE_Y = CELLS[2] + SWEEP + 1
STRIDE_X = (CELLS[1] + SWEEP + 1) * STRIDE_Y
FIRST_CELL = (SWEEP + 1) * STRIDE_X
LAST_CELL = FIRST_CELL + CELLS[0] * STRIDE_X
SIZE = LAST_CELL + FIRST_CELL
SLOT_BITS = 18
SLOT_MASK = (1 << SLOT_BITS) - 1
NO_CELL = 1 << 28  # further than any cell, and slot 0
FAR = 0.26  # metres beyond which a field sees nothing
PIXELS = 256  # across the image of all directions from the camera
NO_WALLS = np.array([[-9.0] * 3, [9.0] * 3], np.float32)


class Field(NamedTuple):
    nearest: Array  # (SIZE,) int32: squared cells to the nearest occupied cell, then its slot
    octants: Array  # (slots, 8) int32 codes. Slot 0 is always empty
    ranges: Array  # (PIXELS ** 2,) float32: distance to the first surface in each direction
    camera: Array  # (4,) float32: its position and 1, or zeros if every surface is known
    walls: Array  # (2, 3) float32: the corners of the box that the robot must stay in


@inner
def _units(point: Vector, axis: int) -> Any:
    units = (np.float32(point[axis]) - np.float32(ORIGIN[axis])) * np.float32(1 / UNIT)
    return np.int32(units if (units >= 0) & (units < np.float32(1023)) else np.float32(1023))


@inner
def encode(point: Vector) -> Any:
    """NO_POINT for a point outside the grid, or not finite."""
    x, y, z = _units(point, 0), _units(point, 1), _units(point, 2)
    # No branches, and 32 bits throughout, so that a loop over this is vectorised.
    inside = (x < 16 * CELLS[0]) & (y < 16 * CELLS[1]) & (z < 16 * CELLS[2])
    return np.int32(x << 20 | y << 10 | z) if inside else np.int32(NO_POINT)


@inner
def decode(code: int) -> Vector:
    x, y, z = (code >> 20) + 0.5, (code >> 10 & 1023) + 0.5, (code & 1023) + 0.5
    return ORIGIN[0] + UNIT * x, ORIGIN[1] + UNIT * y, ORIGIN[2] + UNIT * z


@inner
def cell_at(x: int, y: int, z: int) -> int:
    return FIRST_CELL + x * STRIDE_X + y * STRIDE_Y + z


@inner
def cell_of(code: int) -> int:
    return cell_at(code >> 24, code >> 14 & 63, code >> 4 & 63)


@inner
def octant_of(code: int) -> int:
    return code >> 21 & 4 | code >> 12 & 2 | code >> 3 & 1


@inner
def centrality(code: int) -> int:
    """Of an octant's points, the one with the least of this is kept. NO_POINT has the most."""
    x, y, z = 2 * (code >> 20 & 7) - 7, 2 * (code >> 10 & 7) - 7, 2 * (code & 7) - 7
    return (x * x + y * y + z * z) << 30 | code


@inner
def sweep(source: Array, cell: int, stride: int) -> int:
    """One cell of one of the three passes, along z, y and x, that spread `nearest`."""
    best = source[np.uint64(cell)]
    for k in range(1, SWEEP + 1):
        either = min(source[np.uint64(cell - k * stride)], source[np.uint64(cell + k * stride)])
        best = min(best, np.int32(either + (k * k << SLOT_BITS)))
    return int(best)


@inner
def sight_line(camera: Array, point: Vector) -> tuple[Any, Any]:
    """The pixel of a point in an octahedral image, and its range as a sum of |x|, |y| and |z|."""
    x, y = np.float32(point[0]) - camera[0], np.float32(point[1]) - camera[1]
    z, half = np.float32(point[2]) - camera[2], np.float32(PIXELS / 2 - 0.01)
    reach = abs(x) + abs(y) + abs(z) + np.float32(1e-6)
    u, v = x * (half / reach), y * (half / reach)
    folded = math.copysign(half - abs(v), u), math.copysign(half - abs(u), v)
    u, v = folded[0] if z > 0 else u, folded[1] if z > 0 else v
    return np.int32(half + u) * PIXELS + np.int32(half + v), reach


@inner
def hidden_depth(field: Field, point: Vector) -> float:
    """About how many metres a point lies behind what the camera saw; 0 if it is in view."""
    if field.camera[3] == 0:
        return 0.0
    pixel, reach = sight_line(field.camera, point)
    return float(max(reach - field.ranges[pixel], 0.0))


@inner
def corner_cell(point: Vector, shift: float) -> tuple[int, int, int]:
    """The cell of a point moved back by `shift` cells, clamped so that the next is in the grid."""
    x, y, z = minus(point, ORIGIN)
    return (
        int(min(max(x * (1 / CELL) - shift, 0.0), CELLS[0] - 1.0)),
        int(min(max(y * (1 / CELL) - shift, 0.0), CELLS[1] - 1.0)),
        int(min(max(z * (1 / CELL) - shift, 0.0), CELLS[2] - 1.0)),
    )


@inner
def nearest_point(field: Field, point: Vector, precise: bool) -> Vector:
    """A point about as near as the nearest, to 1 cm if `precise`, else 4 cm; or one beyond FAR."""
    cx, cy, cz = corner_cell(point, 0.5 if precise else 0.0)
    x, y, z = minus(point, ORIGIN)
    ux, uy, uz = int(x * (1 / UNIT)), int(y * (1 / UNIT)), int(z * (1 / UNIT))
    best, last, before = 1 << 62 | NO_POINT, 0, 0
    for corner in range(8 if precise else 1):
        cell = cell_at(cx + (corner >> 2), cy + (corner >> 1 & 1), cz + (corner & 1))
        slot = field.nearest[np.uint64(cell)] & SLOT_MASK
        if slot != last and slot != before:
            last, before = slot, last
            for octant in range(8):
                code = field.octants[np.uint64(slot), octant]
                dx, dy, dz = (code >> 20) - ux, (code >> 10 & 1023) - uy, (code & 1023) - uz
                best = min(best, (dx * dx + dy * dy + dz * dz) << 30 | code)
    return decode(best & NO_POINT)


@inner
def nearest_surface(field: Field, point: Vector, precise: bool) -> Vector:
    """The way to `point` from its nearest point, or from a wall if that is nearer."""
    away = minus(point, nearest_point(field, point, precise))
    least = dot(away, away)
    for axis in range(3):
        for side in range(2):
            inwards = 1.0 - 2 * side
            room = max((point[axis] - field.walls[side, axis]) * inwards, 0.001)
            if room * room < least:
                least, away = room * room, scaled(unit(axis), room * inwards)
    return away
