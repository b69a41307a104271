"""What scene generators build with: a scene under construction, and batches of hand poses."""

import numpy as np
from scipy.spatial.transform import Rotation

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.shapes import BOX, CYLINDER

Span = tuple[float, float]
DOWN = np.diag([1.0, -1.0, -1.0])  # the hand's axes when it points down
FORWARD = np.array([[0, 0, 1.0], [0, -1, 0], [1, 0, 0]])  # when it points along x
BATCH = 64  # candidate poses that each place offers


def turn(axis: int, angle: float | Array) -> Array:
    """Rotation matrices about a coordinate axis, one for each angle."""
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((*np.shape(angle), 3, 3))
    matrix[..., axis, axis] = 1
    matrix[..., a, a] = matrix[..., b, b] = np.cos(angle)
    matrix[..., b, a], matrix[..., a, b] = np.sin(angle), -np.sin(angle)
    return matrix


class Layout:
    """Shapes, and TCP poses worth reaching among them. Both are added in the current `frame`."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.frame = rng, np.eye(4)
        self.shapes: list[Array] = []
        self.places: list[Array] = []  # each (BATCH, 4, 4)
        self.bearing = 0.0  # of the main furniture, from the base
        self.open_towards: float | None = None  # the bearing that its opening faces, if any

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def either_way(self, most: float) -> Array:
        return self.rng.uniform(-most, most, BATCH)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def stand_at(
        self, bearing: float, distance: float, yaw: float = 0.0, aside: float = 0.0
    ) -> None:
        """Move the frame out along a bearing. Its x points outwards, turned by `yaw`."""
        self.frame = np.eye(4)
        self.frame[:3, 3] = turn(2, bearing) @ (distance, aside, 0)
        self.frame[:3, :3] = turn(2, bearing + yaw)

    def solid(
        self,
        centre: Array | tuple[float, ...],
        half: Array | tuple[float, ...],
        rotation: Array | None = None,
        kind: float = BOX,
    ) -> Array:
        local = np.eye(4)
        local[:3, 3] = centre
        if rotation is not None:
            local[:3, :3] = rotation
        shape = self.frame @ local
        shape[3] = *half, kind
        self.shapes.append(shape)
        return shape

    def board(self, x: Span, y: Span, z: Span) -> None:
        self.solid(
            tuple((a + b) / 2 for a, b in (x, y, z)), tuple(abs(b - a) / 2 for a, b in (x, y, z))
        )

    def item(
        self, x: float, y: float, z: float, widths: Span, heights: Span, round_share: float
    ) -> Array:
        """A box or a cylinder that stands on (x, y, z)."""
        a, b, h = self.between(*widths) / 2, self.between(*widths) / 2, self.between(*heights) / 2
        if self.chance(round_share):
            return self.solid((x, y, z + h), (a, a, h), kind=CYLINDER)
        return self.solid((x, y, z + h), (a, b, h), turn(2, self.between(0, np.pi)))

    def offer(self, positions: Array, rotations: Array) -> None:
        poses = np.tile(np.eye(4), (BATCH, 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = rotations, positions
        self.places.append(self.frame @ poses)

    def inside(self, x: Span, y: Span, z: Span) -> Array:
        low, high = np.array([x, y, z]).T
        return np.asarray(low + (high - low) * self.rng.random((BATCH, 3)))

    def flipped(self, share: float = 0.5) -> Array:
        """Half turns of the hand about its own axis, for a share of the poses."""
        return turn(2, np.pi * (self.rng.random(BATCH) < share))

    def any_rotations(self, count: int = BATCH) -> Array:
        return np.asarray(Rotation.from_quat(self.rng.normal(size=(count, 4))).as_matrix())

    def offer_grasps(self, item: Array, from_above: bool) -> None:
        """Poses with the fingers around an item, or just short of it."""
        centre = np.linalg.solve(self.frame, np.r_[item[:3, 3], 1])[:3]
        if from_above:
            rotations = turn(2, self.either_way(np.pi)) @ DOWN
            positions = centre + np.outer(item[3, 2] - self.rng.uniform(0, 0.03, BATCH), (0, 0, 1))
        else:
            rotations = turn(2, self.either_way(self.between(0, 1.2))) @ FORWARD @ self.flipped(0.3)
            positions = centre + np.outer(self.either_way(0.8 * item[3, 2]), (0, 0, 1))
        rotations = rotations @ turn(1, self.either_way(0.3 * self.chance(0.4)))
        short = self.rng.uniform(-0.01, self.between(0.02, 0.09), (BATCH, 1))
        self.offer(positions - short * rotations[:, :, 2], rotations)
