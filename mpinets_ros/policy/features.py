"""The policy's input: joint angles, and what probes fixed to the robot sense of the scene.

Probes ride on six postures: the present one, the goal, and four on the straight line between.
Directions are given in link1 or in the hand, so that a problem looks alike at any bearing.
Changing anything here changes what weights mean: raise FEATURES_VERSION and retrain.
"""

import math

import numpy as np

from mpinets_ros.compiled import Array, Vector, inner, kernel
from mpinets_ros.geometry.field import FAR, Field, hidden_depth, nearest_point
from mpinets_ros.geometry.vectors import (
    column,
    dot,
    minus,
    norm,
    rotate,
    scaled,
    store,
    to_local,
    to_parent,
    unrotate,
    vector,
)
from mpinets_ros.robot.kinematics import (
    HAND,
    add_torque,
    forward,
    joint_distance,
    point_velocity,
    tcp_position,
)
from mpinets_ros.robot.limits import FINGER_OPEN, LOWER, UPPER
from mpinets_ros.robot.model import SPHERES

FEATURES_VERSION = 1
NOW, GOAL, POSTURES = 0, 1, 6
NEARNESS, AND_HIDDEN, AND_DIRECTION = 1, 2, 5  # how many numbers a probe reports
OWN_FEATURES = 147  # those that come before the probes'


def _spiral(count: int) -> Array:
    z, angle = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.c_[np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z]


def _probes() -> tuple[Array, Array]:
    """Positions and radii; and each probe's posture, body, width and place in the features."""

    def points(positions: Array, body: int) -> Array:
        return np.c_[positions, np.zeros(len(positions)), np.full(len(positions), body)]

    def around_hand(count: int) -> Array:
        return points(
            _spiral(count) * np.resize([0.13, 0.2, 0.28], count)[:, None] + (0, 0, 0.05), HAND
        )

    tips = np.array([[0, 0, 0.1], [0, 0, 0.15], [0.04, 0, 0.12], [-0.04, 0, 0.12]])
    shells = _spiral(128) * np.resize([0.4, 0.6, 0.8], 128)[:, None]
    groups = [
        (NOW, SPHERES, AND_DIRECTION),
        (NOW, np.r_[points(tips, HAND), around_hand(36)], AND_DIRECTION),
        (NOW, points(shells[np.argsort(shells[:, 2])[:100]], 1), NEARNESS),
        *[(posture, SPHERES[8::2], NEARNESS) for posture in range(GOAL + 1, POSTURES)],
        (GOAL, SPHERES, AND_HIDDEN),
        (GOAL, np.r_[points(tips, HAND), around_hand(28)], AND_DIRECTION),
    ]
    rows = np.array([[*row, posture, width] for posture, group, width in groups for row in group])
    places = OWN_FEATURES + np.cumsum(rows[:, 6]) - rows[:, 6]
    return rows[:, :4].copy(), np.c_[rows[:, [5, 4, 6]], places].astype(np.int32)


_BALLS, _LAYOUT = _probes()
PROBES = len(_BALLS)
MOVING_PROBES = int((_LAYOUT[:, 0] != GOAL).sum())  # the rest stay the same all through a rollout
FEATURES = -(-int(_LAYOUT[-1, 2:].sum()) // 32) * 32
_BODY_PROBES = len(SPHERES)
_GROUP_OF_BODY = np.array([0, 0, 0, 0, 1, 1, 2, 2, 3, 4, 4])


@inner
def _squashed(distance: float) -> float:
    return distance / (abs(distance) + 0.08)


@inner
def _squashed_vector(v: Vector) -> Vector:
    return scaled(v, 1.5 / (norm(v) + 0.15))


@inner
def place(
    posture: int, q: Array, goal: Array, finger: float, scratch: Array, frames: Array
) -> None:
    """Fill frames[posture]. `scratch` holds seven numbers."""
    share = float(posture)
    if posture > GOAL:
        ahead = posture - GOAL
        share = max(min(0.15 * ahead / (joint_distance(q, goal) + 1e-9), 1.0), 0.26 * (ahead - 1))
    for j in range(7):
        scratch[j] = q[j] + share * (goal[j] - q[j])
    forward(scratch, finger, frames[posture])


@inner
def sense(probe: int, field: Field, frames: Array, out: Array) -> None:
    """Write one probe's features. All are zero in open space that the camera sees."""
    posture = _LAYOUT[probe, 0]
    body = _LAYOUT[probe, 1]
    width = _LAYOUT[probe, 2]
    at = _LAYOUT[probe, 3]
    point, radius = to_parent(frames[posture, body], vector(_BALLS[probe])), _BALLS[probe, 3]
    away = minus(point, nearest_point(field, point, width > NEARNESS))
    distance = norm(away)
    out[at] = nearness = 0.0
    if distance < FAR:
        out[at] = nearness = 1.5 * (_squashed(FAR - radius) - _squashed(distance - radius))
    if width >= AND_HIDDEN:
        out[at + 1] = math.sqrt(_squashed(hidden_depth(field, point)))
    if width == AND_DIRECTION:
        seen_from = frames[posture, HAND if body >= HAND else 1]
        store(out, at + 2, scaled(unrotate(seen_from, away), nearness / (distance + 0.003)))


@inner
def describe(
    q: Array, goal: Array, last: Array, finger: float, field: Field, frames: Array, out: Array
) -> None:
    """Write the first OWN_FEATURES, after the probes'. `last` is the previous action."""
    now, end, distance = frames[NOW], frames[GOAL], joint_distance(q, goal)
    for j in range(7):
        to_go, middle, half = goal[j] - q[j], (UPPER[j] + LOWER[j]) / 2, (UPPER[j] - LOWER[j]) / 2
        angle = q[j] if j > 0 else to_go
        out[j], out[7 + j] = (q[j] - middle) / half, (goal[j] - middle) / half
        out[14 + j], out[21 + j] = to_go / 2, 2 * to_go / (distance + 1e-3)
        out[28 + j], out[35 + j] = min(max(to_go / 0.3, -1.0), 1.0), 2 * last[j]
        out[42 + j], out[49 + j] = math.sin(angle), math.cos(angle)
        out[56 + j] = 2 * dot(point_velocity(now, j, tcp_position(now)), column(now[HAND], 2))
    out[63], out[64] = distance / 3, 0.3 / (distance + 0.3)
    out[65], out[66] = finger / FINGER_OPEN, field.camera[3]
    camera = to_local(now[1], vector(field.camera))
    store(out, 67, scaled(camera, field.camera[3] / (norm(camera) + 0.1)))
    for posture in (NOW, GOAL):
        body, other, at = frames[posture], frames[NOW + GOAL - posture], 70 + 18 * posture
        store(out, at, scaled(to_local(now[1], column(body[4], 3)), 2.0))
        store(out, at + 3, scaled(to_local(now[1], column(body[5], 3)), 2.0))
        store(out, at + 6, scaled(to_local(now[1], tcp_position(body)), 2.0))
        store(out, at + 9, unrotate(now[1], column(body[HAND], 1)))
        store(out, at + 12, unrotate(now[1], column(body[HAND], 2)))
        offset = minus(tcp_position(other), tcp_position(body))
        store(out, at + 15, _squashed_vector(unrotate(body[HAND], offset)))
    store(out, 106, unrotate(now[HAND], column(end[HAND], 1)))
    store(out, 109, unrotate(now[HAND], column(end[HAND], 2)))

    # For each of five parts of the arm, the joint motion that takes it away from what is near.
    for k in range(112, OWN_FEATURES):
        out[k] = 0.0
    for probe in range(_BODY_PROBES):
        link, at = _LAYOUT[probe, 1], _LAYOUT[probe, 3]
        away = rotate(now[HAND if link >= HAND else 1], vector(out[at + 2 :]))
        point = to_parent(now[link], vector(_BALLS[probe]))
        torque = out[112 + 7 * _GROUP_OF_BODY[link] :]
        add_torque(now, link, point, scaled(away, out[at] * out[at]), torque)
    for k in range(112, OWN_FEATURES):
        out[k] = 2 * out[k] / (abs(out[k]) + 0.5)


@kernel
def observe(
    q: Array,
    goal: Array,
    last: Array,
    finger: float,
    field: Field,
    new_goal: bool,
    frames: Array,
    out: Array,
) -> None:
    """Fill `out` (FEATURES,). Unless `new_goal`, it keeps the goal's probes from the last call."""
    for posture in range(POSTURES):
        place(posture, q, goal, finger, out, frames)  # `describe` overwrites this scratch
    for probe in range(PROBES if new_goal else MOVING_PROBES):
        sense(probe, field, frames, out)
    describe(q, goal, last, finger, field, frames, out)
