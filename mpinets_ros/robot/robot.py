"""The robot as it is for one motion: its limits, its fingers and what its hand carries.

Compiled code holds it in `frames`, one (4, 4) row a body. The first BODIES rows are the robot's
own poses, and each later one is a carried shape in link0.
"""

from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, compiled, inner
from mpinets_ros.geometry.shapes import NO_SHAPES, farthest
from mpinets_ros.geometry.vectors import add, column, rotate
from mpinets_ros.robot.kinematics import BODIES, HAND, forward, tcp_position
from mpinets_ros.robot.limits import FINGER_OPEN, PANDA, Limits
from mpinets_ros.robot.model import REACH, SELF_PAIRS

CARRIED_MEETS = 7  # the links, from link0, that a carried shape can run into


class Robot(NamedTuple):
    bounds: Array  # (2, 7): the joint range that plans keep to
    finger: float
    carried: Array  # (n, 4, 4) shapes in the TCP's frame...
    first_held: int  # ...of which those from this body on are held, and the rest are fixed to it
    load: Array  # (2, 3): the centre and half extents of a box around them all; zero for none
    touch: Array  # (n, 4, 4) regions in link0 whose points the fingers may touch
    pairs: Array  # (n, 2) bodies that can meet
    reach: Array  # (7,): the furthest that any point moves per radian of each joint


def box_around(carried: Array) -> Array:
    """A robot's `load`."""
    if not len(carried):
        return np.zeros((2, 3))
    half = np.einsum("nij,nj->ni", np.abs(carried[:, :3, :3]), carried[:, 3, :3])
    low, high = (carried[:, :3, 3] - half).min(0), (carried[:, :3, 3] + half).max(0)
    return np.array([high + low, high - low]) / 2


def make_robot(
    limits: Limits = PANDA,
    finger: float = FINGER_OPEN,
    attached: Array = NO_SHAPES,
    held: Array = NO_SHAPES,
    touch: Array = NO_SHAPES,
) -> Robot:
    carried = np.concatenate([attached, held])
    pairs = [(a, BODIES + k) for k in range(len(carried)) for a in range(CARRIED_MEETS)]
    return Robot(
        limits.bounds,
        finger,
        carried,
        BODIES + len(attached),
        box_around(carried),
        touch,
        np.vstack([SELF_PAIRS, pairs]) if pairs else SELF_PAIRS,
        REACH + max(map(farthest, carried), default=0.0),
    )


@inner
def place_shape(shape: Array, lift: float, frames: Array, body: int) -> None:
    """Fill frames[body] with a shape of the TCP's frame, raised by `lift`."""
    origin = add(tcp_position(frames), (0.0, 0.0, 1.0), lift)
    for k in range(4):
        placed = add(rotate(frames[HAND], column(shape, k)), origin, 1.0 * (k == 3))
        frames[body, 0, k], frames[body, 1, k], frames[body, 2, k] = placed
        frames[body, 3, k] = shape[3, k]


@inner
def place_robot(robot: Robot, q: Array, lift: float, frames: Array) -> None:
    """Fill `frames`, with what is held raised by `lift`."""
    forward(q, robot.finger, frames)
    for body in range(BODIES, len(frames)):
        place_shape(robot.carried[body - BODIES], lift * (body >= robot.first_held), frames, body)


@compiled
def new_frames(robot: Robot) -> Array:
    return np.zeros((BODIES + len(robot.carried), 4, 4))
