"""How fast to go along a curve. Progress is (u, x): the curve's parameter and its squared rate.

This is time-optimal path parameterisation with each interval's derivatives bounded rather than
sampled, which gives every step in closed form and keeps the limits between grid points too.
"""

import math

import numpy as np

from mpinets_ros.compiled import Array, compiled
from mpinets_ros.geometry.vectors import add, column, norm
from mpinets_ros.planning.spline import evaluate
from mpinets_ros.robot.kinematics import BODIES, forward, point_velocity, tcp_position
from mpinets_ros.robot.limits import HAND_SPEED, HAND_TURN_RATE, Limits, speed_limit

TICK = 0.02  # seconds between the control points of a motion
GRID = 0.5  # of a span
# Shares of the limits at full speed. Hard acceleration alone can trip the robot's reflex.
VELOCITY_SHARE, ACCELERATION_SHARE, BRAKING_SHARE = 0.9, 0.6, 0.95
TURNING_SHARE = 0.8  # of the acceleration, so that some is always left for braking


@compiled
def _intervals(curve: Array, u: float) -> tuple[Array, Array, Array, Array]:
    """Grid points from `u` to the end; each interval's greatest |q'| and |q''|; and q, q' there."""
    first = min(int(u / GRID + 1e-9) + 1, round((len(curve) - 3) / GRID))
    grid = np.empty(round((len(curve) - 3) / GRID) - first + 3)
    grid[0], grid[1] = u, (u + first * GRID) / 2  # two intervals, so that there is room to start
    for i in range(2, len(grid)):
        grid[i] = (first + i - 2) * GRID
    # Bounds come from whole intervals, so that starting midway finds the same ones again.
    whole = grid.copy()
    whole[0], whole[1] = (first - 1) * GRID, first * GRID
    state = evaluate(curve, whole)
    slopes, bends = np.empty((len(grid) - 1, 7)), np.empty((len(grid) - 1, 7))
    for i in range(len(grid) - 1):
        a, b = (0 if i < 2 else i), i + 1
        for j in range(7):
            bulge = abs(state[2, b, j] - state[2, a, j]) * GRID / 8
            slopes[i, j] = max(abs(state[1, a, j]), abs(state[1, b, j])) + bulge + 1e-9
            bends[i, j] = max(abs(state[2, a, j]), abs(state[2, b, j])) + 1e-9
    return grid, slopes, bends, state


@compiled
def _hand_rate(q: Array, slope: Array, frames: Array) -> float:
    """The rate of the parameter at which the hand reaches its own speed limits."""
    forward(q, 0.0, frames)
    move = turn = (0.0, 0.0, 0.0)
    for j in range(7):
        move = add(move, point_velocity(frames, j, tcp_position(frames)), slope[j])
        turn = add(turn, column(frames[j + 1], 2), slope[j])
    return 1 / max(norm(move) / HAND_SPEED, norm(turn) / HAND_TURN_RATE, 1e-3)


@compiled
def _ticks(grid: Array, squares: Array) -> Array:
    """(n, 2) progress at each tick after the first grid point, ending at rest on the last."""
    rows, wait = [(0.0, 0.0)], TICK
    for i in range(len(grid) - 1):
        rate, final = math.sqrt(squares[i]), math.sqrt(squares[i + 1])
        duration = 2 * (grid[i + 1] - grid[i]) / max(rate + final, 1e-6)
        while wait < duration:
            reached = rate + (final - rate) * wait / duration
            rows.append((grid[i] + wait * (rate + reached) / 2, reached * reached))
            wait += TICK
        wait -= duration
    rows.append((grid[-1], 0.0))
    return np.array(rows)[1:]


@compiled
def fastest(curve: Array, u: float, x: float, limits: Limits, speed: float, rates: Array) -> Array:
    """Progress at each tick from (u, x) to rest at the end. Empty if x is too fast for it.

    `rates` caps the parameter's rate in each GRID of the curve.
    """
    grid, slopes, bends, state = _intervals(curve, u)
    most, frames = np.empty(len(grid)), np.empty((BODIES, 3, 4))
    for i in range(len(grid)):
        most[i] = (VELOCITY_SHARE * speed * _hand_rate(state[0, i], state[1, i], frames)) ** 2
    most[0] = most[1] = max(most[0], most[1])
    accelerations = ACCELERATION_SHARE * speed * speed * limits.acceleration
    for i in range(len(grid) - 1):
        cap = rates[min(int(grid[i] / GRID + 1e-9), len(rates) - 1)] ** 2
        for j in range(7):
            velocity = speed * limits.velocity[j]
            for k in (0 if i < 2 else i, i + 1):
                tapered = speed_limit(limits, j, state[0, k, j], state[1, k, j])
                velocity = min(velocity, max(tapered, 0.01))
            cap = min(cap, (VELOCITY_SHARE * velocity / slopes[i, j]) ** 2)
            cap = min(cap, TURNING_SHARE * accelerations[j] / bends[i, j])
        most[i], most[i + 1] = min(most[i], cap), min(most[i + 1], cap)
    most[-1] = 0.0
    for backwards in (True, False):
        for k in range(len(grid) - 1):
            i = len(grid) - 2 - k if backwards else k
            known, found = (i + 1, i) if backwards else (i, i + 1)
            for j in range(7):
                lever = slopes[i, j] / max(2 * (grid[i + 1] - grid[i]), 1e-12)
                most[found] = min(
                    most[found], (accelerations[j] + lever * most[known]) / (lever + bends[i, j])
                )
        if backwards and x > 1.001 * most[0]:
            return np.empty((0, 2))
        most[0] = x
    return _ticks(grid, most)


@compiled
def braking(curve: Array, u: float, x: float, limits: Limits, speed: float) -> Array:
    """Progress at each tick from (u, x) to rest, braking hard."""
    # Harder than the motion accelerates, but not so hard that a slow arm lags out of its margin.
    most = BRAKING_SHARE * speed**1.5 * limits.acceleration
    grid, slopes, bends, _ = _intervals(curve, u)
    squares = np.zeros(len(grid))
    squares[0] = x
    for i in range(len(grid) - 1):
        fall = np.inf  # of x, per unit of u
        for j in range(7):
            fall = min(
                fall,
                2 * max(most[j] - bends[i, j] * squares[i], 1e-9) / slopes[i, j],
            )
        if squares[i] <= fall * (grid[i + 1] - grid[i]):
            grid[i + 1] = grid[i] + squares[i] / fall
            return _ticks(grid[: i + 2], squares[: i + 2])
        squares[i + 1] = squares[i] - fall * (grid[i + 1] - grid[i])
    return _ticks(grid, squares)
