"""Inverse kinematics: in closed form for a given joint 7, and by Newton steps from a posture."""

import math

import numpy as np

from mpinets_ros.compiled import Array, Vector, compiled, inner
from mpinets_ros.geometry.vectors import add, column, cross, dot, minus, norm, scaled, store
from mpinets_ros.robot.kinematics import (
    BODIES,
    DH,
    FLANGE,
    HAND,
    SHOULDER,
    TCP,
    forward,
    point_velocity,
    tcp_position,
)
from mpinets_ros.robot.model import REACH

# From the elbow to the shoulder and to the wrist: lengths, and angles in link4 at joint 4 = 0.
_UPPER_ARM, _TO_SHOULDER = math.hypot(DH[3, 0], DH[2, 1]), math.atan2(-DH[2, 1], -DH[3, 0])
_FOREARM, _TO_WRIST = math.hypot(DH[4, 0], DH[4, 1]), math.atan2(DH[4, 1], DH[4, 0])


@inner
def _unturned(x: Vector, y: Vector, angle: float) -> tuple[Vector, Vector]:
    cos, sin = math.cos(angle), math.sin(angle)
    return add(scaled(x, cos), y, -sin), add(scaled(y, cos), x, sin)


@inner
def _wrapped(angle: float, lower: float) -> float:
    """The angle, give or take whole turns, from the joint's lower limit up."""
    return float(lower + (angle - lower) % (2 * math.pi))


@inner
def solve_with_joint7(tcp: Array, q7: float, bounds: Array, out: Array, count: int) -> int:
    """Write up to eight solutions within `bounds` to `out` from row `count`; the new count."""
    z7, lower, upper = column(tcp, 2), bounds[0], bounds[1]
    x6, z6 = _unturned(column(tcp, 0), column(tcp, 1), q7 - math.pi / 4)
    y6 = scaled(z7, -1.0)
    wrist = add(add(column(tcp, 3), z7, -FLANGE - TCP), x6, -DH[6, 0])
    back = minus(SHOULDER, wrist)
    cos_elbow = (_UPPER_ARM**2 + _FOREARM**2 - dot(back, back)) / (2 * _UPPER_ARM * _FOREARM)
    if not abs(cos_elbow) <= 1:
        return count
    for branch in range(4):
        elbow = math.acos(cos_elbow) * (1 if branch < 2 else -1)
        q4 = _wrapped(_TO_SHOULDER - _TO_WRIST - elbow, lower[3])
        # `back` in link4, which has no z.
        across = _UPPER_ARM * math.cos(_TO_SHOULDER - q4) - DH[4, 0]
        along = _UPPER_ARM * math.sin(_TO_SHOULDER - q4) - DH[4, 1]
        if q4 > upper[3] or not abs(dot(back, z6)) < abs(across):
            continue
        q5 = math.asin(dot(back, z6) / across)
        q5 = _wrapped(math.pi - q5 if branch & 1 else q5, lower[4])
        q6 = math.atan2(along, across * math.cos(q5)) - math.atan2(dot(back, y6), dot(back, x6))
        q6 = _wrapped(q6, lower[5])
        if q5 > upper[4] or q6 > upper[5]:
            continue
        x5, z5 = _unturned(x6, y6, q6)
        x3, z3 = _unturned(_unturned(x5, scaled(z6, -1.0), q5)[0], z5, q4)
        for side in (1.0, -1.0):
            q1 = _wrapped(math.atan2(side * z3[1], side * z3[0]), lower[0])
            q2 = side * math.acos(min(max(z3[2], -1.0), 1.0))
            z2 = -math.sin(q1), math.cos(q1), 0.0
            q3 = _wrapped(math.atan2(dot(x3, z2), dot(x3, cross(z2, z3))), lower[2])
            if q1 <= upper[0] and abs(q2) <= upper[1] and q3 <= upper[2]:
                store(out[count], 0, (q1, q2, q3))
                store(out[count], 3, (q4, q5, q6))
                out[count, 6] = q7
                count += 1
    return count


@compiled
def all_solutions(tcp: Array, values: int, phase: float, bounds: Array) -> Array:
    """(n, 7): every solution at so many even values of joint 7, shifted by `phase` of a spacing."""
    out, count = np.empty((8 * values, 7)), 0
    for k in range(values):
        q7 = bounds[0, 6] + (bounds[1, 6] - bounds[0, 6]) * (k + phase) / values
        count = solve_with_joint7(tcp, q7, bounds, out, count)
    return out[:count]


@inner
def pose_error(frames: Array, tcp: Array) -> tuple[Vector, Vector]:
    """The move and the rotation vector that take the TCP to the pose `tcp`."""
    sine, trace = (0.0, 0.0, 0.0), 0.0
    for axis in range(3):
        sine = add(sine, cross(column(frames[HAND], axis), column(tcp, axis)), 0.5)
        trace += dot(column(frames[HAND], axis), column(tcp, axis))
    angle = math.atan2(norm(sine), (trace - 1) / 2)
    turn = scaled(sine, angle / norm(sine)) if norm(sine) > 1e-12 else (angle, 0.0, 0.0)
    return minus(column(tcp, 3), tcp_position(frames)), turn


@compiled
def newton(q: Array, tcp: Array, steps: int, bounds: Array) -> bool:
    """Move `q` by least-norm steps within `bounds`; whether it got to `tcp` exactly."""
    frames, jacobian, error = np.empty((BODIES, 3, 4)), np.empty((7, 6)), np.empty(6)
    damping, lower, upper = np.eye(6), bounds[0], bounds[1]
    for _ in range(steps):
        forward(q, 0.0, frames)
        move, turn = pose_error(frames, tcp)
        if norm(move) + norm(turn) < 1e-7:
            return True
        if norm(move) > 2 * REACH[0]:
            return False
        store(error, 0, move)
        store(error, 3, turn)
        for j in range(7):
            store(jacobian[j], 0, point_velocity(frames, j, tcp_position(frames)))
            store(jacobian[j], 3, column(frames[j + 1], 2))
            push = jacobian[j] @ error
            if (q[j] <= lower[j] and push < 0) or (q[j] >= upper[j] and push > 0):
                jacobian[j] = 0
        square = jacobian.T @ jacobian + (1e-9 + 0.05 * (error @ error)) * damping
        step = jacobian @ np.linalg.solve(square, error)
        for j in range(7):
            q[j] = min(max(q[j] + step[j], lower[j]), upper[j])
    return False
