"""A planned way as messages for people and for other programs."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point
from nav_msgs.msg import Path
from std_msgs.msg import ColorRGBA, Header
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from mpinets_ros.compiled import Array
from mpinets_ros.planning.polyline import arc_lengths
from mpinets_ros.planning.trajectory import Trajectory
from mpinets_ros.robot.kinematics import tcp_pose
from mpinets_ros.ros.messages import header, pose_message, trajectory_message

SPACING = 0.009  # radians between the points of a plan
_LINES = [("seen", 0.006, (0.1, 0.8, 0.3)), ("unseen", 0.016, (1.0, 0.45, 0.0))]  # width, colour


def path_message(configurations: Array, stamped: Header) -> Path:
    """The way of the TCP through (n, 7) configurations."""
    return Path(header=stamped, poses=[pose_message(tcp_pose(q), stamped) for q in configurations])


def preview_message(path: Path, unseen: Array) -> MarkerArray:
    """`unseen`: for each line of the path, whether some of the arm is in unseen space on it."""
    places: list[Point] = [pose.pose.position for pose in path.poses]
    markers = []
    for kind, (name, width, (r, g, b)) in enumerate(_LINES):
        ends = [places[i + k] for i in np.flatnonzero(unseen == kind) for k in (0, 1)]
        marker = Marker(header=path.header, ns=name, type=Marker.LINE_LIST, points=ends)
        marker.action, marker.scale.x = Marker.ADD if ends else Marker.DELETE, width
        marker.color, marker.frame_locked = ColorRGBA(r=r, g=g, b=b, a=1.0), True
        markers.append(marker)
    return MarkerArray(markers=markers)


def plan_message(names: Sequence[str], stamp: float, plan: Trajectory | None) -> JointTrajectory:
    """Points so close together that a check of them alone misses nothing."""
    if plan is None:
        return JointTrajectory(header=header(stamp), joint_names=list(names))
    ticks = np.r_[0.0, plan.knot_times]
    lengths = arc_lengths(plan.at(ticks))
    distances = np.linspace(0, lengths[-1], int(lengths[-1] / SPACING) + 2)
    times = np.r_[0.0, np.interp(distances[1:-1], lengths, ticks), plan.duration]
    return trajectory_message(names, stamp, times, np.stack(plan.state(times), axis=1))
