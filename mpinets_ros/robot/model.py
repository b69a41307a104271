"""The Panda's shape as planning sees it, in each body's own frame. `derive.py` makes the file."""

import numpy as np

from mpinets_ros.compiled import DATA
from mpinets_ros.robot.kinematics import BODIES, DH, FINGER_ROOT, FLANGE, HAND
from mpinets_ros.robot.limits import FINGER_OPEN

with np.load(DATA / "panda.npz") as _file:
    PLANES = np.ascontiguousarray(_file["planes"])  # (11, 4, n): normal and offset; they enclose
    VERTICES = np.ascontiguousarray(_file["vertices"])  # (11, 3, n), repeated to fill
    SPHERES = _file["spheres"].astype(np.float64)  # centre, radius, body: a guide, never a check
    POINTS = _file["points"].astype(np.float64)  # position, body: even over the surface, shuffled

VERTEX_COUNTS = np.array([len(np.unique(vertices.T, axis=0)) for vertices in VERTICES])

# A box and a ball around each body, with one centre.
CENTRES = (VERTICES.max(2) + VERTICES.min(2)).astype(np.float64) / 2
HALF_EXTENTS = np.ptp(VERTICES, axis=2).astype(np.float64) / 2
RADII = np.linalg.norm(VERTICES - CENTRES[:, :, None], axis=1).max(1)

# Every pair that can meet within the joint limits, apart from neighbours.
SELF_PAIRS = np.array(
    [(a, b) for a in (0, 1, 2) for b in range(5, BODIES) if (a, b) != (2, 6)]
    + [(5, b) for b in range(7, BODIES)]
)

_FINGER = np.hypot(FLANGE + FINGER_ROOT, FINGER_OPEN)
_TIP = (np.linalg.norm(VERTICES, axis=1).max(1)[HAND:] + (FLANGE, _FINGER, _FINGER)).max()
_OFF_AXIS = np.linalg.norm(VERTICES[HAND, :2], axis=0).max()
# The furthest that any point of the robot moves per radian of each joint, in metres.
REACH = np.array([np.hypot(*DH[j + 1 :, :2].T).sum() + _TIP for j in range(6)] + [_OFF_AXIS])
