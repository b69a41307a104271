"""Forward kinematics of the Panda's eleven bodies: link0 to link7, the hand and two fingers."""

import math

import numpy as np

from mpinets_ros.compiled import Array, Vector, inner, kernel
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.geometry.vectors import add, column, cross, dot, minus, scaled
from mpinets_ros.robot.limits import FINGER_OPEN

BODIES, HAND = 11, 8
FLANGE, FINGER_ROOT, TCP = 0.107, 0.0584, 0.1034  # along z: from link7, the hand and the hand
# Craig's Denavit-Hartenberg parameters: a, d and the sine of alpha.
DH = np.array([[0, 0.333, 0], [0, 0, -1], [0, 0.316, 1], [0.0825, 0, 1],
               [-0.0825, 0.384, -1], [0, 0, 1], [0.088, 0, 1]])  # fmt: skip
SHOULDER = (0.0, 0.0, float(DH[0, 1]))  # where the first three axes meet


@inner
def joint_distance(a: Array, b: Array) -> float:
    square = 0.0
    for j in range(7):
        square += (a[j] - b[j]) * (a[j] - b[j])
    return math.sqrt(square)


@inner
def _place(frame: Array, x: Vector, y: Vector, z: Vector, origin: Vector) -> None:
    for i in range(3):
        frame[i, 0], frame[i, 1], frame[i, 2], frame[i, 3] = x[i], y[i], z[i], origin[i]


@kernel
def forward(q: Array, finger: float, frames: Array) -> None:
    """Fill `frames` (11, 3, 4) with each body's pose in link0."""
    x, y, z, origin = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, 0.0)
    _place(frames[0], x, y, z, origin)
    for j in range(7):
        if j > 0:
            y, z = scaled(z, DH[j, 2]), scaled(y, -DH[j, 2])
        origin = add(add(origin, x, DH[j, 0]), z, DH[j, 1])
        cos, sin = math.cos(q[j]), math.sin(q[j])
        x, y = add(scaled(x, cos), y, sin), add(scaled(y, cos), x, -sin)
        _place(frames[j + 1], x, y, z, origin)
    x, y = scaled(minus(x, y), math.sqrt(0.5)), scaled(add(x, y, 1.0), math.sqrt(0.5))
    _place(frames[HAND], x, y, z, add(origin, z, FLANGE))
    origin = add(origin, z, FLANGE + FINGER_ROOT)
    _place(frames[HAND + 1], x, y, z, add(origin, y, finger))
    _place(frames[HAND + 2], scaled(x, -1.0), scaled(y, -1.0), z, add(origin, y, -finger))


@inner
def tcp_position(frames: Array) -> Vector:
    return add(column(frames[HAND], 3), column(frames[HAND], 2), TCP)


@inner
def point_velocity(frames: Array, joint: int, point: Vector) -> Vector:
    """Metres per radian of `joint` (from 0), for a point on a body beyond it."""
    return cross(column(frames[joint + 1], 2), minus(point, column(frames[joint + 1], 3)))


@inner
def add_torque(frames: Array, body: int, point: Vector, force: Vector, out: Array) -> None:
    """Add to `out` the joint-space image of a force on a point of `body`."""
    for joint in range(min(body, 7)):
        out[joint] += dot(point_velocity(frames, joint, point), force)


def body_poses(q: Array, finger: float = FINGER_OPEN) -> Array:
    """(11, 3, 4): each body's [rotation | origin] in link0."""
    frames = np.empty((BODIES, 3, 4))
    forward(np.array(q, np.float64).reshape(7), float(finger), frames)
    return frames


def tcp_pose(q: Array) -> Pose:
    """The pose of hand_tcp in link0."""
    hand = body_poses(q)[HAND]
    hand[:, 3] += TCP * hand[:, 2]
    return Pose.from_matrix(hand)
