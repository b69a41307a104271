"""A position and an orientation."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.arrays import finite_vector

NORM_TOLERANCE = 0.02  # admits quaternions typed with two decimals


class Pose:
    """A frame in its parent: `position` in metres and a unit `quaternion_xyzw`. Immutable."""

    def __init__(self, position: Any, quaternion_xyzw: Any) -> None:
        self._position = finite_vector(position, 3, "position")
        quaternion = finite_vector(quaternion_xyzw, 4, "quaternion_xyzw")
        norm = np.linalg.norm(quaternion)
        if abs(norm - 1) > NORM_TOLERANCE:
            raise ValueError(f"quaternion_xyzw must have length 1, not {norm:.4g}: {quaternion}")
        self._quaternion = quaternion / norm
        self._matrix = np.eye(4)
        self._matrix[:3, :3] = Rotation.from_quat(self._quaternion).as_matrix()
        self._matrix[:3, 3] = self._position

    @classmethod
    def from_matrix(cls, matrix: Array) -> "Pose":
        """From a 4x4 transform, or its top three rows."""
        return cls(matrix[:3, 3], Rotation.from_matrix(matrix[:3, :3]).as_quat())

    @property
    def position(self) -> Array:
        return self._position.copy()

    @property
    def quaternion_xyzw(self) -> Array:
        return self._quaternion.copy()

    @property
    def matrix(self) -> Array:
        """The 4x4 transform that takes this frame's points to its parent."""
        return self._matrix.copy()

    def __repr__(self) -> str:
        return f"Pose({self._position.round(6).tolist()}, {self._quaternion.round(6).tolist()})"
