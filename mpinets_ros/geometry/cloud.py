"""The index of a point cloud: every point sorted by octant, and the field made from them."""

from typing import Any, NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, compiled, inner
from mpinets_ros.geometry.arrays import finite_vector, numbers
from mpinets_ros.geometry.field import (
    FIRST_CELL,
    LAST_CELL,
    NO_CELL,
    NO_POINT,
    PIXELS,
    SIZE,
    STRIDE_X,
    STRIDE_Y,
    Field,
    cell_of,
    centrality,
    encode,
    octant_of,
    sight_line,
    sweep,
)

MOST_POINTS = 20_000_000
# A stray has at most one other point in the 27 octants around it. If there are more than
# MOST_STRAYS, they are a thinly sampled surface rather than noise, and all are kept.
MOST_STRAYS = 64


class Cloud(NamedTuple):
    field: Field
    points: Array  # (n, 3) float32
    starts: Array  # octant k of slot s holds points[starts[8 * s + k] : starts[8 * s + k + 1]]


@inner
def _bucket(slots: Array, code: int) -> int:
    """Where a point is filed: under slot 0 if it is in no occupied cell."""
    if code == NO_POINT:
        return 0
    return int(8 * (slots[np.uint64(cell_of(code))] & (NO_CELL - 1)) + octant_of(code))


@inner
def _is_stray(slots: Array, counts: Array, code: int) -> bool:
    around = 0
    for k in range(27):
        x = (code >> 20) + 8 * ((k + 1) % 3 - 1)
        y = (code >> 10 & 1023) + 8 * ((k // 3 + 1) % 3 - 1)
        z = (code & 1023) + 8 * ((k // 9 + 1) % 3 - 1)
        bucket = _bucket(slots, x << 20 | y << 10 | z) if min(x, y, z) >= 0 else 0
        around += counts[bucket] if bucket >= 8 else 0
        if around > 2:
            return False
    return True


@compiled
def _ranges(points: Array, buckets: Array, kept: Array, camera: Array) -> Array:
    ranges = np.full(PIXELS * PIXELS, np.inf, np.float32)
    if camera[3]:
        for i in range(len(points)):
            if kept[buckets[i]]:
                pixel, reach = sight_line(camera, (points[i, 0], points[i, 1], points[i, 2]))
                ranges[np.uint64(pixel)] = min(ranges[np.uint64(pixel)], np.float32(reach))
    return ranges


@compiled
def _index(points: Array, camera: Array) -> tuple[Array, Array, Array, Array, Array]:
    codes, slots = np.empty(len(points), np.int32), np.full(SIZE, NO_CELL, np.int32)
    for i in range(len(points)):
        codes[i] = code = encode((points[i, 0], points[i, 1], points[i, 2]))
        if code != NO_POINT:
            slots[np.uint64(cell_of(code))] = 0
    used = 1
    for cell in range(FIRST_CELL, LAST_CELL):
        if slots[cell] == 0:
            slots[cell] = used
            used += 1

    counts, central = np.zeros(8 * used, np.int32), np.full(8 * used, centrality(NO_POINT))
    buckets = np.empty(len(points), np.uint32)
    for i in range(len(points)):
        buckets[i] = _bucket(slots, codes[i])
        counts[buckets[i]] += 1
        central[buckets[i]] = min(central[buckets[i]], centrality(codes[i]))
    counts[0] = 0
    strays = [
        b
        for b in range(8, 8 * used)
        if 0 < counts[b] <= 2 and _is_stray(slots, counts, central[b] & NO_POINT)
    ]
    if len(strays) <= MOST_STRAYS:
        for b in strays:
            counts[b] = 0

    starts, octants = np.zeros(8 * used + 1, np.uint32), np.full((used, 8), NO_POINT, np.int32)
    for b in range(8 * used):
        starts[b + 1] = starts[b] + counts[b]
        if counts[b]:
            octants[b >> 3, b & 7] = central[b] & NO_POINT
    filed, ends = np.empty((starts[-1], 3), np.float32), starts.copy()
    for i in range(len(points)):
        if counts[buckets[i]]:
            at = ends[buckets[i]]
            filed[at, 0], filed[at, 1], filed[at, 2] = points[i, 0], points[i, 1], points[i, 2]
            ends[buckets[i]] += 1
            
    for b in strays:
        if starts[b & ~7] == starts[(b & ~7) + 8]:
            slots[cell_of(central[b] & NO_POINT)] = NO_CELL
    spread = np.full(SIZE, NO_CELL, np.int32)
    for cell in range(FIRST_CELL, LAST_CELL):
        spread[cell] = sweep(slots, cell, 1)
    for cell in range(FIRST_CELL, LAST_CELL):
        slots[cell] = sweep(spread, cell, STRIDE_Y)
    for cell in range(FIRST_CELL, LAST_CELL):
        spread[cell] = sweep(slots, cell, STRIDE_X)
    return spread, octants, _ranges(points, buckets, counts, camera), filed, starts


def index_cloud(points: Any, viewpoint: Any = None) -> Cloud:
    """Index (n, 3) points in link0. Rows that are out of reach, not finite or stray are left out."""
    array = numbers(points, "points")
    if array.shape != (0,) and (array.ndim != 2 or array.shape[1] != 3):
        raise ValueError(f"points must have the shape (n, 3), not {array.shape}")
    if len(array) > MOST_POINTS:
        raise ValueError(f"points has {len(array):,} rows; the limit is {MOST_POINTS:,}")
    camera = np.zeros(4, np.float32)
    if viewpoint is not None:
        camera[:] = *finite_vector(viewpoint, 3, "viewpoint"), 1
    # A view that is always read-only, so that one compiled version serves every caller.
    array = np.require(array, np.float32, "CA").reshape(-1, 3)
    array.flags.writeable = False
    nearest, octants, ranges, filed, starts = _index(array, camera)
    return Cloud(Field(nearest, octants, ranges, camera), filed, starts)
