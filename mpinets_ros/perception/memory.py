"""Surfaces that were seen and are now hidden."""

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.perception.observation import no_points
from mpinets_ros.perception.view import View
from mpinets_ros.perception.voxels import VoxelGrid
from mpinets_ros.robot.hulls import distance_to_robot

SAME_SURFACE = 0.02  # metres along a ray within which a return is the remembered point again
MISSES = 3  # frames that must see through a point: thin and dark things flicker


class Memory:
    """A point is dropped when the camera sees it again or sees through it, and not while hidden.

    Where the camera has no reading at all, a point lasts `forget_after` seconds: otherwise
    whatever once passed before a window or a black wall would stay for ever.
    """

    def __init__(self, grid: VoxelGrid, padding: float, forget_after: float) -> None:
        self._grid, self._padding, self._forget_after = grid, padding, forget_after
        self.clear()

    def clear(self) -> None:
        self._points = no_points()
        self._seen = np.empty(0)  # when each was last seen
        self._explained = np.empty(0)  # when each was last seen or behind something
        self._misses = np.empty(0, np.int8)  # how often it has been seen through since

    def update(
        self, stamp: float, fresh: Array, view: View, q: Array, finger: float
    ) -> tuple[Array, Array]:
        """The fresh scene points followed by the remembered ones, and the age of each."""
        beyond = view.seen_beyond(self._points)
        # The self-filter eats returns near the robot, so there they cannot renew a point.
        band = self._padding + SAME_SURFACE
        distance = distance_to_robot(self._points, q, finger, cap=2 * band)
        confirmed = np.abs(beyond) <= SAME_SURFACE
        renewed = confirmed & (distance >= band)
        misses = (self._misses + (beyond > SAME_SURFACE)) * ~confirmed
        explained = np.where(np.isnan(beyond), self._explained, stamp)
        gone = (misses >= MISSES) | (distance <= 0) | (stamp - explained >= self._forget_after)
        kept = np.flatnonzero(~(renewed | gone))
        kept = kept[self._grid.unshared(self._points[kept], fresh)]

        now = np.full(len(fresh), stamp)
        self._points = np.concatenate([fresh, self._points[kept]])
        self._seen = np.concatenate([now, self._seen[kept]])
        self._explained = np.concatenate([now, explained[kept]])
        self._misses = np.concatenate([np.zeros(len(fresh), np.int8), misses[kept]])
        return self._points, (stamp - self._seen).astype(np.float32)
