"""The policy's input: joint angles, and what probes fixed to the robot sense of the scene.

Probes ride on six postures: the present one, the goal, and four on the straight line between.
Directions are given in link1 or in the hand, so that a problem looks alike at any bearing.
Released weights depend on all of this. So a new version only appends inputs, which older weights
ignore.
"""

import math
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, Vector, inner, kernel
from mpinets_ros.geometry.field import FAR, Field, hidden_depth, nearest_surface
from mpinets_ros.geometry.vectors import (
    add,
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
    TCP,
    add_torque,
    forward,
    joint_distance,
    point_velocity,
    tcp_position,
)
from mpinets_ros.robot.limits import FINGER_OPEN, PANDA
from mpinets_ros.robot.model import SPHERES

FEATURES_VERSION, WIDTHS = 2, {1: 1024, 2: 1152}  # how many inputs each version has
FEATURES = WIDTHS[FEATURES_VERSION]
NOW, GOAL, POSTURES = 0, 1, 6
NEARNESS, AND_HIDDEN, AND_DIRECTION = 1, 2, 5  # how many numbers a probe reports
# Where the parts begin: the probes on the robot, its limits, what it carries, and that's probes.
OWN_FEATURES, LIMITS_AT, LOAD_AT, LOAD_PROBES_AT = 147, 1024, 1032, 1046
_LOWER, _UPPER = PANDA.bounds  # joint positions are scaled by these, whatever the robot


class Outline(NamedTuple):
    """What the policy is told of the robot: these fields of a `Robot`."""

    bounds: Array
    finger: float
    load: Array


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
    corners = points(np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1, HAND)
    on_load = [
        (NOW, corners, AND_DIRECTION),
        *[(posture, corners, NEARNESS) for posture in range(GOAL + 1, POSTURES)],
        (GOAL, corners, AND_HIDDEN),
    ]
    parts = []
    for first, part in (OWN_FEATURES, groups), (LOAD_PROBES_AT, on_load):
        rows = np.array([[*row, posture, width] for posture, group, width in part for row in group])
        parts.append(np.c_[rows, first + np.cumsum(rows[:, 6]) - rows[:, 6]])
    rows = np.vstack(parts)
    return rows[:, :4].copy(), rows[:, [5, 4, 6, 7]].astype(np.int32)


_BALLS, _LAYOUT = _probes()
PROBES = len(_BALLS)
_FIRST_CORNER = int((_LAYOUT[:, 3] < LOAD_PROBES_AT).sum())
_BODY_PROBES = len(SPHERES)
_GROUP_OF_BODY = np.array([0, 0, 0, 0, 1, 1, 2, 2, 3, 4, 4])
_TORQUES_AT = np.array([112, 119, 126, 133, 140, LOAD_AT + 7])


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
def _position(probe: int, load: Array) -> Vector:
    """In the frame of the probe's body."""
    x, y, z = vector(_BALLS[probe])
    if probe < _FIRST_CORNER:
        return x, y, z
    return add(vector(load[0]), (x * load[1, 0], y * load[1, 1], z * load[1, 2] + TCP), 1.0)


@inner
def sense(probe: int, field: Field, load: Array, frames: Array, out: Array) -> None:
    """Write one probe's features. All are zero in open space that the camera sees."""
    posture = _LAYOUT[probe, 0]
    body = _LAYOUT[probe, 1]
    width = _LAYOUT[probe, 2]
    at = _LAYOUT[probe, 3]
    if probe >= _FIRST_CORNER and load[1, 0] == 0:
        for k in range(width):
            out[at + k] = 0.0
        return
    point, radius = to_parent(frames[posture, body], _position(probe, load)), _BALLS[probe, 3]
    away = nearest_surface(field, point, width > NEARNESS)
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
    q: Array, goal: Array, last: Array, robot: Outline, field: Field, frames: Array, out: Array
) -> None:
    """Write the other features, after the probes'. `last` is the previous action."""
    now, end, distance = frames[NOW], frames[GOAL], joint_distance(q, goal)
    for j in range(7):
        to_go, half = goal[j] - q[j], (_UPPER[j] - _LOWER[j]) / 2
        middle, lower, upper = _LOWER[j] + half, robot.bounds[0, j], robot.bounds[1, j]
        out[LIMITS_AT + j] = max(q[j] - upper + 0.5, 0.0) * 2 - max(lower - q[j] + 0.5, 0.0) * 2
        angle = q[j] if j > 0 else to_go
        out[j], out[7 + j] = (q[j] - middle) / half, (goal[j] - middle) / half
        out[14 + j], out[21 + j] = to_go / 2, 2 * to_go / (distance + 1e-3)
        out[28 + j], out[35 + j] = min(max(to_go / 0.3, -1.0), 1.0), 2 * last[j]
        out[42 + j], out[49 + j] = math.sin(angle), math.cos(angle)
        out[56 + j] = 2 * dot(point_velocity(now, j, tcp_position(now)), column(now[HAND], 2))
    out[63], out[64] = distance / 3, 0.3 / (distance + 0.3)
    out[65], out[66] = robot.finger / FINGER_OPEN, field.camera[3]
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
    out[LIMITS_AT + 7], out[LOAD_AT] = robot.bounds[0, 5] > _LOWER[5] + 0.1, robot.load[1, 0] > 0
    store(out, LOAD_AT + 1, scaled(vector(robot.load[0]), 10.0))
    store(out, LOAD_AT + 4, scaled(vector(robot.load[1]), 10.0))
    _push_away(robot.load, now, out)


@inner
def _push_away(load: Array, now: Array, out: Array) -> None:
    """For five parts of the arm and the load: the joint motion that takes it from what is near."""
    for part in range(len(_TORQUES_AT)):
        for j in range(7):
            out[_TORQUES_AT[part] + j] = 0.0
    for k in range(_BODY_PROBES + 8):
        probe = k if k < _BODY_PROBES else _FIRST_CORNER + k - _BODY_PROBES
        link, at = _LAYOUT[probe, 1], _LAYOUT[probe, 3]
        away = rotate(now[HAND if link >= HAND else 1], vector(out[at + 2 :]))
        point = to_parent(now[link], _position(probe, load))
        torque = out[_TORQUES_AT[_GROUP_OF_BODY[link] if k < _BODY_PROBES else 5] :]
        add_torque(now, link, point, scaled(away, out[at] * out[at]), torque)
    for part in range(len(_TORQUES_AT)):
        for k in range(_TORQUES_AT[part], _TORQUES_AT[part] + 7):
            out[k] = 2 * out[k] / (abs(out[k]) + 0.5)


@kernel
def observe(
    q: Array,
    goal: Array,
    last: Array,
    robot: Outline,
    field: Field,
    new_goal: bool,
    frames: Array,
    out: Array,
) -> None:
    """Fill `out` (FEATURES,). Unless `new_goal`, it keeps the goal's probes from the last call."""
    for posture in range(POSTURES):
        place(posture, q, goal, robot.finger, out, frames)  # `describe` overwrites this scratch
    for probe in range(PROBES):
        if new_goal or _LAYOUT[probe, 0] != GOAL:
            sense(probe, field, robot.load, frames, out)
    describe(q, goal, last, robot, field, frames, out)
