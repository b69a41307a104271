"""What the network's output means."""

import math

from mpinets_ros.compiled import Array, inner
from mpinets_ros.robot.kinematics import joint_distance

STEP = 0.16  # radians: the longest step
SNAP = 0.08  # radians: a step that ends this near the goal ends on it

# The outputs: a correction to the step, the logarithm of its deviation in training, the expected
# return, and the log-odds that the step touches something, seen or not.
MEAN, SPREAD, VALUE, HAZARD, OUTPUTS = 0, 7, 14, 15, 16
USUAL_SPREAD = 0.22  # the deviation when its output is zero


@inner
def advance(
    q: Array, goal: Array, correction: Array, last: Array, bounds: Array, out: Array
) -> bool:
    """Step along the straight line plus `correction` into `out`; whether that is the goal.

    `last` is set to the step taken, in units of STEP.
    """
    scale, square = 1 / max(joint_distance(q, goal), STEP), 0.0
    for j in range(7):
        last[j] = (goal[j] - q[j]) * scale + correction[j]
        square += last[j] * last[j]
    scale = STEP / max(math.sqrt(square), 1.0)
    for j in range(7):
        out[j] = min(max(q[j] + scale * last[j], bounds[0, j]), bounds[1, j])
    arrived = joint_distance(out, goal) < SNAP
    for j in range(7):
        out[j] = goal[j] if arrived else out[j]
        last[j] = (out[j] - q[j]) / STEP
    return arrived
