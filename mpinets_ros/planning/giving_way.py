"""Noticing that something comes at a resting arm, and a way to back off from it."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mpinets_ros.compiled import Array, compiled
from mpinets_ros.geometry.cloud import Cloud, index_cloud
from mpinets_ros.geometry.field import SLOT_BITS, Field, cell_at, corner_cell, nearest_point
from mpinets_ros.geometry.shapes import NO_SHAPES
from mpinets_ros.geometry.vectors import minus, norm
from mpinets_ros.planning.check import gaps, rules_between
from mpinets_ros.planning.ends import Ends
from mpinets_ros.planning.goals import has_room
from mpinets_ros.planning.guard import guarded_step, push_clear
from mpinets_ros.planning.polyline import arc_lengths, points_at
from mpinets_ros.planning.request import Options
from mpinets_ros.planning.route import Route
from mpinets_ros.robot.kinematics import BODIES
from mpinets_ros.robot.robot import Robot

LOOK_BACK = 0.4  # seconds. A point has moved if none was within NEW metres of it that long ago
NEW, FEWEST = 0.025, 12
# Metres from what moves: to give way at, to back off to, and within which the arm then waits.
TOO_NEAR, ROOM, WATCHED = 0.15, 0.25, 0.3
CLOSING = 0.003  # metres by which it must have come nearer
MOST_STEPS, STEP = 12, 0.12  # radians


@compiled
def moved_points(points: Array, before: Field) -> Array:
    """The rows of `points` that were not there before."""
    new = np.zeros(len(points), np.bool_)
    for i in range(len(points)):
        point = points[i, 0] * 1.0, points[i, 1] * 1.0, points[i, 2] * 1.0
        x, y, z = corner_cell(point, 0.0)
        if before.nearest[cell_at(x, y, z)] >> SLOT_BITS:  # its cell was empty
            new[i] = norm(minus(point, nearest_point(before, point, True))) > NEW
    return np.flatnonzero(new)


class Watch:
    """Give it every cloud. It tells what moves near the arm."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._fields: deque[tuple[float, Field]] = deque()
        self._gap = math.inf  # when it last changed by CLOSING

    def add(self, t: float, cloud: Cloud) -> None:
        if not self._fields or t >= self._fields[-1][0] + LOOK_BACK / 4:
            self._fields.append((t, cloud.field))
        while len(self._fields) > 1 and self._fields[1][0] <= t - LOOK_BACK:
            self._fields.popleft()

    def _gap_to(self, moving: Cloud, q: Array) -> float:
        bodies = BODIES + len(self._robot.carried)
        return float(gaps(moving, self._robot, q, WATCHED, 0.0)[:bodies].min())

    def moving(self, cloud: Cloud, q: Array, home: Array) -> tuple[Cloud | None, bool]:
        """What moves near an arm at `q`, or near where it was; and whether that comes at it."""
        points = cloud.points[moved_points(cloud.points, self._fields[0][1])]
        if len(points) >= FEWEST:
            gap = self._gap_to(moving := index_cloud(points), q)
            coming = gap < min(self._gap - CLOSING, TOO_NEAR)
            if abs(gap - self._gap) > CLOSING:
                self._gap = gap
            if gap < WATCHED or self._gap_to(moving, home) < WATCHED:
                return moving, coming
        self._gap = math.inf
        return None, False


def escapes(cloud: Cloud, moving: Cloud, start: Array, options: Options) -> Iterator[Route]:
    """Unchecked routes from rest, away from what moves and clear of everything else."""
    robot = options.robot._replace(touch=NO_SHAPES)
    if not has_room(cloud, robot, start):
        return
    rules, path = rules_between(cloud, robot, start[None], options.margin), [start]
    for _ in range(MOST_STEPS):
        step = np.array([path[-1], path[-1]])
        push_clear(moving, rules, step[1], ROOM, 2)
        step[1] = points_at(step, np.array([STEP]))[0]
        if guarded_step(cloud, rules, step, False) < 0 or arc_lengths(step)[1] < STEP / 8:
            break
        path.append(step[1])
    if len(path) > 1:
        ends = Ends(start[None], [path[-1][None]], rules, rules)
        plain = replace(options, approach=0.0, retreat=0.0)
        for curve in ends.curves(cloud, np.array(path)):
            yield Route(*curve, ends, "fallback", path[-1], plain)
