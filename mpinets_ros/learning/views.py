"""A pool of scenes as the policy senses them: whole, or through one randomly placed camera."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mpinets_ros.compiled import Array, Vector, inner
from mpinets_ros.geometry.field import (
    FIRST_CELL,
    LAST_CELL,
    NO_CELL,
    NO_POINT,
    NO_WALLS,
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
from mpinets_ros.geometry.shapes import cast_ray, surface_point
from mpinets_ros.geometry.vectors import add, cross, dot, minus, norm, scaled, vector
from mpinets_ros.learning.parallel import Parallel, arrays_of
from mpinets_ros.policy.features import Outline

WHOLE_SHARE, NOISY_SHARE, SHADOWED_SHARE = 0.33, 0.35, 0.2  # the last two, of camera views
COLUMNS, ROWS, SURFACE_LANES = 480, 360, 2048
SCATTER = 7919  # a prime. Neighbouring threads draw far-apart points, and so seldom race to write
GENERATIONS = 8  # refreshes that a scene stays for
_CELLS = LAST_CELL - FIRST_CELL


class Pool(NamedTuple):
    """One row a slot. A slot's field keeps a cell's octants at the cell's own index."""

    shapes: Any
    shape_counts: Any
    finger: Any
    bounds: Any
    load: Any
    carried: Any  # one shape, or zeros
    walls: Any
    camera: Any
    optics: Any  # the point looked at, tan of half the view, noise, and a ball that casts a shadow
    nearest: Any
    octants: Any
    ranges: Any


@inner
def field_of(pool: Pool, slot: int) -> Field:
    return Field(
        pool.nearest[slot],
        pool.octants[slot],
        pool.ranges[slot],
        pool.camera[slot],
        pool.walls[slot],
    )


@inner
def outline_of(pool: Pool, slot: int) -> Outline:
    return Outline(pool.bounds[slot], pool.finger[slot], pool.load[slot])


@inner
def _keep(pool: Pool, slot: int, point: Vector) -> None:
    code = encode(point)
    if code == NO_POINT:
        return
    cell, octant = cell_of(code), octant_of(code)
    pool.nearest[slot, cell] = cell
    if centrality(code) < centrality(pool.octants[slot, cell, octant]):
        pool.octants[slot, cell, octant] = code
    if pool.camera[slot, 3]:
        pixel, reach = sight_line(pool.camera[slot], point)
        if reach < pool.ranges[slot, pixel]:
            pool.ranges[slot, pixel] = reach


@inner
def _jitter(seed: int) -> float:
    """A number of unit variance, roughly normal."""
    mixed = (seed * 2654435761 + 12345) & 0x7FFFFFFF
    mixed = ((mixed ^ mixed >> 15) * 1597334677) & 0x7FFFFFFF
    mixed ^= mixed >> 13
    return ((mixed & 1023) + (mixed >> 10 & 1023) + (mixed >> 20 & 1023)) / 512 - 3


@Parallel
def _draw(index: int, slot: int, pool: Pool) -> None:
    shapes, optics = pool.shapes[slot, : pool.shape_counts[slot]], pool.optics[slot]
    if not pool.camera[slot, 3]:
        for shape in range(len(shapes) if index < SURFACE_LANES else 0):
            for number in range(index * SCATTER % SURFACE_LANES, 1 << 22, SURFACE_LANES):
                exists, point = surface_point(shapes[shape], 0.003 + 0.008 * optics[3], number)
                if not exists:
                    break
                _keep(pool, slot, point)
        return
    origin, pixel = vector(pool.camera[slot]), index * SCATTER % (COLUMNS * ROWS)
    ahead = minus(vector(optics), origin)
    ahead = scaled(ahead, 1 / norm(ahead))
    right = cross(ahead, (0.0, 0.0, 1.0))
    right = scaled(right, 2 * optics[3] / COLUMNS / norm(right))
    ray = add(
        add(ahead, right, pixel % COLUMNS - COLUMNS / 2),
        cross(ahead, right),
        pixel // COLUMNS - ROWS / 2,
    )
    depth, ball = cast_ray(shapes, origin, ray), minus(vector(optics[5:]), origin)
    shadowed = norm(cross(ball, ray)) < optics[8] * norm(ray) and dot(ball, ahead) < depth
    if depth < math.inf and not shadowed:
        depth += optics[4] * (1 + depth * depth) * _jitter(pixel + 1000003 * slot)
        _keep(pool, slot, add(origin, ray, depth))


class _Sweep(NamedTuple):
    source: Any
    target: Any
    stride: Any


@Parallel
def _sweep(index: int, slot: int, state: _Sweep) -> None:
    cell = FIRST_CELL + index
    state.target[slot, cell] = sweep(state.source[slot], cell, state.stride[0])


def _starts(counts: Tensor) -> Tensor:
    return counts.cumsum(0) - counts


class Views:
    """Holds a data set on a device, and `slots` of its scenes ready to be sensed."""

    def __init__(self, data: dict[str, Array], slots: int, device: torch.device) -> None:
        self.device, self.slots = device, slots
        self.data = {name: torch.from_numpy(array).to(device) for name, array in data.items()}
        self._first_shape = _starts(self.data["shape_counts"])
        self.first_path = _starts(self.data["path_counts"])
        self.scene = torch.zeros(slots, dtype=torch.int64, device=device)  # of the data, by slot

        def rows(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(slots, *shape, dtype=dtype, device=device)

        self.pool = Pool(
            rows(int(data["shape_counts"].max()), 4, 4),
            rows(dtype=torch.int64),
            rows(),
            rows(2, 7),
            rows(2, 3),
            rows(4, 4),
            rows(2, 3) + torch.from_numpy(NO_WALLS).to(device),
            rows(4),
            rows(9),
            rows(SIZE, dtype=torch.int32),
            rows(SIZE, 8, dtype=torch.int32),
            rows(PIXELS * PIXELS),
        )

    def _between(self, low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(shape, device=self.device)

    def _place_cameras(self, part: Pool, view: Tensor) -> None:
        n = len(view)

        def polar(bearing: Tensor, reach: Tensor, height: Tensor) -> Tensor:
            return torch.stack([reach * bearing.cos(), reach * bearing.sin(), height], 1)

        aim = polar(view[:, 0], self._between(0.2, 0.6, n), self._between(0.1, 0.5, n))
        aim += self._between(-0.1, 0.1, n, 3)
        rise = self._between(0.1, 0.6, n) + self._between(0, 0.6, n) ** 2
        distance = self._between(1.0, 2.7, n)
        bearing = view[:, 1] + view[:, 2] * self._between(-1, 1, n)
        part.camera[:, :3] = aim + polar(bearing, distance * rise.cos(), distance * rise.sin())
        part.camera[:, 3] = 1
        part.camera.mul_(self._between(0, 1, n, 1) > WHOLE_SHARE)
        part.optics[:, :3], part.optics[:, 3] = aim, self._between(0.5, 0.85, n)
        part.optics[:, 4] = self._between(0, 0.0013, n) * (self._between(0, 1, n) < NOISY_SHARE)
        part.optics[:, 5:8] = aim / 2 + self._between(0, 0.3, n, 3)
        part.optics[:, 8] = self._between(0.05, 0.2, n) * (self._between(0, 1, n) < SHADOWED_SHARE)

    def _refresh(self, slots: slice, choices: Tensor) -> None:
        """Put scenes drawn from `choices` in some slots, each with a new camera."""
        part = Pool._make(tensor[slots] for tensor in self.pool)
        count = len(part.finger)
        scenes = self.scene[slots] = choices[
            torch.randint(len(choices), (count,), device=self.device)
        ]
        rows = self._first_shape[scenes, None] + torch.arange(
            part.shapes.shape[1], device=self.device
        )
        part.shapes[:] = self.data["shapes"][rows.clamp(max=len(self.data["shapes"]) - 1)]
        for name in "shape_counts", "finger", "bounds", "load", "carried":
            getattr(part, name)[:] = self.data[name][scenes]
        self._place_cameras(part, self.data["view"][scenes])
        part.nearest.fill_(NO_CELL)
        part.octants.fill_(NO_POINT)
        part.ranges.fill_(np.inf)
        _draw(self.device, COLUMNS * ROWS, count, arrays_of(part))
        spare = torch.full_like(part.nearest, NO_CELL)
        for stride in (1, STRIDE_Y, STRIDE_X):
            state = _Sweep(part.nearest, spare, torch.full((1,), stride, device=self.device))
            _sweep(self.device, _CELLS, count, arrays_of(state))
            part.nearest.copy_(spare)

    def refreshes(self, choices: Tensor) -> Iterator[slice]:
        """Fill every slot, and from then on a share of them in turn; yields those that are new."""
        size = -(-self.slots // GENERATIONS)
        groups = [slice(first, first + size) for first in range(0, self.slots, size)]
        for group in groups:
            self._refresh(group, choices)
        yield slice(0, self.slots)
        for group in cycle(groups):
            self._refresh(group, choices)
            yield group
