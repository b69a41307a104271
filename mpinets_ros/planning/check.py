"""The check that every motion must pass: each body against every point and the arm itself.

A part is one body against the cloud (link0 is bolted down, and left out) or, numbered after
those, one of the robot's pairs of bodies.
"""

from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, compiled, inner
from mpinets_ros.geometry.cloud import Cloud
from mpinets_ros.robot.clearance import cloud_gap
from mpinets_ros.robot.hulls import moved, self_gap
from mpinets_ros.robot.kinematics import BODIES, joint_distance
from mpinets_ros.robot.robot import Robot, new_frames, place_robot

END_MARGIN = 0.004  # metres. A body that touches a face can be this far from points 8 mm apart
WRIST_MARGIN = 0.002  # between link5 and what it carries, which are never far apart
PLAY = 0.0003  # by which a motion may come nearer than one of its ends is
TAPER = 0.03  # metres of margin regained per radian from an end
# At an end where a held shape rests on something, it is checked as if it were LIFT higher. So it
# may touch what is under it, and nothing else. That is gone LIFT_RADIANS from the end.
LIFT, LIFT_RADIANS = 0.014, 0.15
RESOLUTION = 0.003  # no point moves further between samples, unless it is known to be clear
LOOK = 0.03  # how far beyond the margin gaps are measured
CLEAR = -1.0


class Rules(NamedTuple):
    """How clear a motion must stay."""

    robot: Robot
    margin: float
    ends: Array  # (n, 7): a start and its goals
    floors: Array  # (n, parts): the margins there
    lifts: Array  # (n,): LIFT or zero


@inner
def count_bodies(robot: Robot) -> int:
    return BODIES + len(robot.carried)


@inner
def count_parts(robot: Robot) -> int:
    return count_bodies(robot) + len(robot.pairs)


@inner
def full_margin(robot: Robot, margin: float, part: int) -> float:
    pair = part - count_bodies(robot)
    wrist = pair >= 0 and robot.pairs[pair, 0] == 5 and robot.pairs[pair, 1] < BODIES
    return WRIST_MARGIN if wrist else margin


@inner
def prepare(rules: Rules, q: Array, frames: Array, required: Array) -> float:
    """Place the robot at `q`, and fill in the gap that each part needs there. Returns the lift."""
    lift = 0.0
    for part in range(len(required)):
        required[part] = full_margin(rules.robot, rules.margin, part)
    for end in range(len(rules.ends)):
        distance = joint_distance(q, rules.ends[end])
        lift = max(lift, rules.lifts[end] * (1 - distance / LIFT_RADIANS))
        for part in range(len(required) if TAPER * distance < rules.margin else 0):
            required[part] = min(required[part], rules.floors[end, part] + TAPER * distance)
    place_robot(rules.robot, q, lift, frames)
    return lift


@inner
def part_gap(
    cloud: Cloud, robot: Robot, frames: Array, lift: float, part: int, cap: float
) -> float:
    if part < len(frames):
        return cloud_gap(cloud, frames, part, cap, robot.touch)[0]
    a, b = robot.pairs[part - len(frames), 0], robot.pairs[part - len(frames), 1]
    lift *= b >= robot.first_held
    return min(self_gap(frames, a, b, cap + lift)[0] - lift, cap)


@compiled
def gaps(cloud: Cloud, robot: Robot, q: Array, cap: float, lift: float) -> Array:
    """Each part's gap in metres, at most `cap`."""
    frames, out = new_frames(robot), np.full(count_parts(robot), cap)
    place_robot(robot, q, lift, frames)
    for part in range(1, len(out)):
        out[part] = part_gap(cloud, robot, frames, lift, part, cap)
    return out


@compiled
def rules_between(cloud: Cloud, robot: Robot, ends: Array, margin: float) -> Rules:
    """Rules whose margin narrows, at an end that is near something, to half of that end's gap."""
    floors, lifts = np.empty((len(ends), count_parts(robot))), np.zeros(len(ends))
    for end in range(len(ends)):
        found = gaps(cloud, robot, ends[end], max(2 * margin, LIFT), 0.0)
        for body in range(robot.first_held, count_bodies(robot)):
            lifts[end] = LIFT if found[body] < LIFT else lifts[end]
        if lifts[end]:
            found = gaps(cloud, robot, ends[end], 2 * margin, LIFT)
        for part, gap in enumerate(found):
            floors[end, part] = max(min(max(gap / 2, END_MARGIN), gap - PLAY), PLAY)
    return Rules(robot, margin, ends.copy(), floors, lifts)


@compiled
def first_fault(cloud: Cloud, rules: Rules, path: Array) -> float:
    """Where straight lines through `path` (n, 7) first break the rules, as a row number; or CLEAR.

    A measured gap is spent as the part moves, and measured again only when it has run out.
    """
    robot, parts = rules.robot, count_parts(rules.robot)
    frames, measured_at = new_frames(robot), new_frames(robot)
    known, required, q = np.full(parts, -1.0), np.empty(parts), path[0].copy()
    travel = np.zeros(8)  # a bound on all motion so far, from the joints at and after each
    row, share, last, bodies = 0, 0.0, len(path) - 1, len(frames)
    lifting = LIFT / LIFT_RADIANS * (robot.first_held < bodies)
    while True:
        lift, free = prepare(rules, q, frames, required), LOOK
        for part in range(1, parts):
            if part < bodies:
                spent = moved(frames, measured_at, part)
            else:
                spent = travel[robot.pairs[part - bodies, 0]]
            gap = known[part] - spent
            if gap < required[part] + RESOLUTION:
                cap = required[part] + LOOK * (1 if part < bodies else 5)
                gap = part_gap(cloud, robot, frames, lift, part, cap)
                if not gap >= required[part]:
                    return row + share
                known[part] = gap if part < bodies else gap + spent
                for k in range(12 if part < bodies else 0):
                    measured_at[part, k // 4, k % 4] = frames[part, k // 4, k % 4]
            free = min(free, gap - required[part])
        if row == last:
            return CLEAR
        free = max(free, RESOLUTION)
        while row < last and free > 1e-9:
            length = 1e-12
            for j in range(7):
                length += (robot.reach[j] + lifting) * abs(path[row + 1, j] - path[row, j])
            taken, swept = min(free / length, 1 - share), 0.0
            free, share = free - taken * length, share + taken
            for j in range(6, -1, -1):
                swept += taken * robot.reach[j] * abs(path[row + 1, j] - path[row, j])
                travel[j] += swept
                q[j] = path[row, j] + share * (path[row + 1, j] - path[row, j])
            if share > 1 - 1e-12:
                row, share = row + 1, 0.0
