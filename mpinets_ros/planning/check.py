"""The check that every motion must pass: each body against every point and the arm itself."""

import math
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, compiled, inner
from mpinets_ros.geometry.cloud import Cloud
from mpinets_ros.geometry.vectors import minus, norm
from mpinets_ros.robot.clearance import cloud_gap
from mpinets_ros.robot.hulls import centre, self_gap
from mpinets_ros.robot.kinematics import BODIES, forward, joint_distance
from mpinets_ros.robot.model import RADII, REACH, SELF_PAIRS

END_MARGIN = 0.004  # metres. A body that touches a face can be this far from points 8 mm apart
WRIST_MARGIN = 0.002  # between link5 and what it carries, which are never far apart
PLAY = 0.0003  # by which a motion may come nearer than one of its ends is
TAPER = 0.03  # metres of margin regained per radian from an end
RESOLUTION = 0.003  # no point moves further between samples, unless it is known to be clear
LOOK = 0.03  # how far beyond the margin gaps are measured
CLEAR = -1.0
# A part is one body against the cloud (link0 is bolted down, and left out) or a pair of bodies.
PARTS = BODIES + len(SELF_PAIRS)


class Rules(NamedTuple):
    """How clear a motion must stay."""

    finger: float
    margin: float
    ends: Array  # (n, 7): a start and its goals
    floors: Array  # (n, PARTS): the margins there


@inner
def full_margin(margin: float, part: int) -> float:
    return WRIST_MARGIN if part >= BODIES and SELF_PAIRS[part - BODIES, 0] == 5 else margin


@inner
def required_gaps(rules: Rules, q: Array, out: Array) -> None:
    for part in range(PARTS):
        out[part] = full_margin(rules.margin, part)
    for end in range(len(rules.ends)):
        regained = TAPER * joint_distance(q, rules.ends[end])
        for part in range(PARTS if regained < rules.margin else 0):
            out[part] = min(out[part], rules.floors[end, part] + regained)


@inner
def part_gap(cloud: Cloud, frames: Array, part: int, cap: float) -> float:
    if part < BODIES:
        return cloud_gap(cloud, frames, part, cap)[0]
    return min(
        self_gap(frames, SELF_PAIRS[part - BODIES, 0], SELF_PAIRS[part - BODIES, 1], cap)[0], cap
    )


@compiled
def gaps(cloud: Cloud, q: Array, finger: float, cap: float) -> Array:
    """Each part's gap in metres, at most `cap`."""
    frames, out = np.empty((BODIES, 3, 4)), np.full(PARTS, cap)
    forward(q, finger, frames)
    for part in range(1, PARTS):
        out[part] = part_gap(cloud, frames, part, cap)
    return out


@compiled
def rules_between(cloud: Cloud, ends: Array, finger: float, margin: float) -> Rules:
    """Rules whose margin narrows, at an end that is near something, to half of that end's gap."""
    floors = np.empty((len(ends), PARTS))
    for end in range(len(ends)):
        for part, gap in enumerate(gaps(cloud, ends[end], finger, 2 * margin)):
            floors[end, part] = max(min(max(gap / 2, END_MARGIN), gap - PLAY), PLAY)
    return Rules(finger, margin, ends.copy(), floors)


@inner
def _moved(frames: Array, before: Array, body: int) -> float:
    """The furthest that any point of a body is from where it was."""
    square = 0.0
    for i in range(3):
        for k in range(3):
            square += (frames[body, i, k] - before[body, i, k]) ** 2
    return float(
        norm(minus(centre(frames, body), centre(before, body)))
        + RADII[body] * math.sqrt(square / 2)
    )


@compiled
def first_fault(cloud: Cloud, rules: Rules, path: Array) -> float:
    """Where straight lines through `path` (n, 7) first break the rules, as a row number; or CLEAR.

    A measured gap is spent as the part moves, and measured again only when it has run out.
    """
    frames, measured_at = np.empty((BODIES, 3, 4)), np.zeros((BODIES, 3, 4))
    known, required, q = np.full(PARTS, -1.0), np.empty(PARTS), path[0].copy()
    travel = np.zeros(8)  # a bound on all motion so far, from the joints at and after each
    row, share, last = 0, 0.0, len(path) - 1
    while True:
        forward(q, rules.finger, frames)
        required_gaps(rules, q, required)
        free = LOOK
        for part in range(1, PARTS):
            if part < BODIES:
                spent = _moved(frames, measured_at, part)
            else:
                spent = travel[SELF_PAIRS[part - BODIES, 0]]
            gap = known[part] - spent
            if gap < required[part] + RESOLUTION:
                gap = part_gap(
                    cloud, frames, part, required[part] + LOOK * (1 if part < BODIES else 5)
                )
                if not gap >= required[part]:
                    return row + share
                known[part] = gap if part < BODIES else gap + spent
                for k in range(12 if part < BODIES else 0):
                    measured_at[part, k // 4, k % 4] = frames[part, k // 4, k % 4]
            free = min(free, gap - required[part])
        if row == last:
            return CLEAR
        free = max(free, RESOLUTION)
        while row < last and free > 1e-9:
            length = 1e-12
            for j in range(7):
                length += REACH[j] * abs(path[row + 1, j] - path[row, j])
            taken, swept = min(free / length, 1 - share), 0.0
            free, share = free - taken * length, share + taken
            for j in range(6, -1, -1):
                swept += taken * REACH[j] * abs(path[row + 1, j] - path[row, j])
                travel[j] += swept
                q[j] = path[row, j] + share * (path[row + 1, j] - path[row, j])
            if share > 1 - 1e-12:
                row, share = row + 1, 0.0
