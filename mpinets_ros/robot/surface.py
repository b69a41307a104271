"""Points on the robot's surface, for the labelled cloud and for look-ups in a map."""

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.geometry.shapes import surface_cloud
from mpinets_ros.robot.kinematics import BODIES, HAND, body_poses, tcp_pose
from mpinets_ros.robot.limits import READY
from mpinets_ros.robot.model import POINTS

_ROBOT = POINTS[:2048]
_GRIPPER = POINTS[POINTS[:, 3] >= HAND][:128]
_SKIN = np.vstack([_ROBOT[_ROBOT[:, 3] > 0][:1024], POINTS[POINTS[:, 3] > HAND][:64]])
_TCP_FROM_BASE = np.linalg.inv(tcp_pose(READY).matrix)


def _placed(points: Array, q: Array, finger: float) -> Array:
    frames = body_poses(q, finger)[points[:, 3].astype(int)]
    return np.asarray(np.einsum("nij,nj->ni", frames[:, :, :3], points[:, :3]) + frames[:, :, 3])


def robot_points(q: Array, finger: float) -> Array:
    """(2048, 3) points over the whole robot, in link0."""
    return _placed(_ROBOT, q, finger).astype(np.float32)


def gripper_points(target: Pose, finger: float) -> Array:
    """(128, 3) points on a hand whose TCP is at `target`."""
    moved = target.matrix @ _TCP_FROM_BASE
    return np.asarray(_placed(_GRIPPER, READY, finger) @ moved[:3, :3].T + moved[:3, 3], np.float32)


def skin_points(carried: Array) -> Array:
    """Points about 3 cm apart over all that moves, each in its body's frame and with its body."""
    rows = [_SKIN]
    for body, shape in enumerate(carried, BODIES):
        points = surface_cloud([np.vstack([np.eye(3, 4), shape[3]])], 0.03)
        rows.append(np.c_[points, np.full(len(points), body)])
    return np.vstack(rows)
