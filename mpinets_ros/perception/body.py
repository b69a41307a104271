"""The arm and what it carries, everywhere that a frame may show them."""

import math
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, Vector, compiled, inner, kernel
from mpinets_ros.geometry.shapes import signed_distance
from mpinets_ros.geometry.vectors import dot, minus, rotate, to_local, vector
from mpinets_ros.robot.hulls import box_distance, hull_distance
from mpinets_ros.robot.kinematics import BODIES, HAND, TCP, body_poses
from mpinets_ros.robot.model import CENTRES, RADII

LAG = 0.11  # seconds by which a frame may be older than its stamp says
_STRIDE, _MOST_POSTURES = 0.03, 10  # metres between the postures that stand for that motion


class Body(NamedTuple):
    """Its parts are the robot's bodies and then the carried shapes. Posture 0 is at the stamp."""

    frames: Array  # (postures, BODIES, 3, 4)
    shapes: Array  # (postures, n, 4, 4), in the base frame
    balls: Array  # (parts, 4): a centre and a radius that hold a part in all its postures
    bounds: Array  # (2, 3): the corners of a box around the balls
    travel: float  # metres: a bound on how far any point of the robot has moved in LAG


def placed(shapes: Array, frames: Array) -> Array:
    """(n, 4, 4) shapes of the TCP's frame, in the base frame."""
    moved, hand = shapes.copy(), frames[HAND]
    moved[:, :3] = hand[:, :3] @ shapes[:, :3]
    moved[:, :3, 3] += hand[:, 3] + TCP * hand[:, 2]
    return moved


def _centres(frames: Array) -> Array:
    return np.asarray((frames[..., :3] * CENTRES[:, None]).sum(-1) + frames[..., 3])


def swept_body(q: Array, earlier: Array, finger: float, carried: Array) -> Body:
    """`earlier`: the posture LAG before `q`."""
    now = body_poses(q, finger)
    change = body_poses(earlier, finger) - now
    turn = np.linalg.norm(change[:, :, :3], axis=(1, 2)) / math.sqrt(2)
    travel = float((np.linalg.norm(_centres(change), axis=1) + turn * RADII).max())
    steps = min(round(travel / _STRIDE), _MOST_POSTURES)
    between = [body_poses(q + (earlier - q) * (k + 1) / steps, finger) for k in range(steps)]
    frames = np.array([now, *between])
    shapes = np.array([placed(carried, posture) for posture in frames])
    centres = np.concatenate([_centres(frames), shapes[:, :, :3, 3]], axis=1)
    middles = centres.mean(0)
    radii = np.concatenate([RADII, np.linalg.norm(carried[:, 3, :3], axis=1)])
    radii = (radii + np.linalg.norm(centres - middles, axis=2).max(0))[:, None]
    bounds = np.array([(middles - radii).min(0), (middles + radii).max(0)])
    return Body(frames, shapes, np.concatenate([middles, radii], axis=1), bounds, travel)


@inner
def in_box(corners: Array, point: Vector, slack: float) -> bool:
    x, y, z = point
    below = max(corners[0, 0] - x, max(corners[0, 1] - y, corners[0, 2] - z))
    above = max(x - corners[1, 0], max(y - corners[1, 1], z - corners[1, 2]))
    return bool(max(below, above) < slack)


@inner
def near_ball(body: Body, part: int, point: Vector, reach: float) -> bool:
    offset = minus(point, (body.balls[part, 0], body.balls[part, 1], body.balls[part, 2]))
    return bool(dot(offset, offset) < (body.balls[part, 3] + reach) ** 2)


@inner
def part_distance(
    body: Body, posture: int, part: int, point: Vector, enough: float
) -> tuple[float, Vector]:
    """Signed distance and outward normal; both are rough where the distance is over `enough`."""
    if part >= BODIES:
        return signed_distance(body.shapes[posture, part - BODIES], point)
    frame = body.frames[posture, part]
    local = to_local(frame, point)
    rough = box_distance(part, local)
    if rough > enough:
        return rough, (0.0, 0.0, 1.0)
    distance, normal = hull_distance(part, local)
    return distance, rotate(frame, normal)


@inner
def is_within(body: Body, point: Vector, reach: float, postures: int) -> bool:
    """Whether a point is within `reach` of the body, in one of its first `postures`.

    The call costs more than `in_box` on the body's bounds, so loops try that first.
    """
    for part in range(len(body.balls)):
        if near_ball(body, part, point, reach):
            for posture in range(postures):
                if part_distance(body, posture, part, point, reach)[0] <= reach:
                    return True
    return False


@kernel
def mark_near(points: Array, body: Body, shift: Array, reach: float, near: Array) -> None:
    """Set `near` for the points within `reach` of the body, if that appears moved by `shift`."""
    offset, bounds = vector(shift), body.bounds
    for i in range(len(points)):
        point = minus((points[i, 0], points[i, 1], points[i, 2]), offset)
        near[i] = in_box(bounds, point, reach) and is_within(body, point, reach, len(body.frames))


@compiled
def shape_distances(points: Array, shape: Array) -> Array:
    distances = np.empty(len(points))
    for i in range(len(points)):
        distances[i] = signed_distance(shape, vector(points[i]))[0]
    return distances
