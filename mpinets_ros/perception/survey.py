"""The map of unseen space, brought up to date a slice at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.unseen import SHAPE
from mpinets_ros.perception import cubes
from mpinets_ros.perception.memory import Sight

PERIOD = 0.25  # seconds in which the whole map is looked at
SLICES = 7
_WIDTH = SHAPE[0] // SLICES
AT_REST = 0.001  # metres of the body's travel


def _look(states: Array, sights: Sequence[Sight]) -> Iterator[None]:
    """No method: a survey and its round would hold each other, and outlive `forget`."""
    by_body = [np.empty(sight.view.depth.shape, bool) for sight in sights]
    for sight, cells in zip(sights, by_body):
        cubes.mark_body(sight, cells)
    yield
    for first in range(0, SHAPE[0], _WIDTH):
        part = states[first : first + _WIDTH]
        seen = np.zeros_like(part)  # apart, so that one camera cannot erase what another sees
        for sight, cells in zip(sights, by_body):
            cubes.look(part, seen, first, sight, cells)
        part |= seen
        yield


class Survey:
    """Space that the arm sweeps counts as known only once it has come to rest.

    Otherwise a bubble of known space would run ahead of an arm that creeps into the unseen.
    """

    def __init__(self) -> None:
        self._cubes = np.zeros(SHAPE, np.uint8)
        self._round: Iterator[None] = iter(())
        self._left, self._stamp, self._resting = 0, -np.inf, False

    def advance(self, sights: Sequence[Sight], surfaces: Array) -> Array | None:
        """Do one frame's share of the work. Returns the map when there is a new one.

        `sights`: each camera's newest, the main one's first. `surfaces`: the points known of.
        """
        body, elapsed, self._stamp = sights[0].body, sights[0].stamp - self._stamp, sights[0].stamp
        if self._left == 0:
            self._round, self._left = _look(self._cubes, sights), SLICES + 1
        for _ in range(round(min(max(elapsed / PERIOD * (SLICES + 1), 1), self._left))):
            next(self._round)
            self._left -= 1
        cubes.sweep(self._cubes, body)
        was_resting, self._resting = self._resting, body.travel < AT_REST
        if self._left and (was_resting or not self._resting):
            return None
        if self._resting:
            self._cubes |= (self._cubes & cubes.SWEPT) // (cubes.SWEPT // cubes.VISITED)
        unseen = (self._cubes & cubes.KNOWN) == 0
        cubes.clear_surfaces(unseen, surfaces)
        return np.asarray(unseen)
