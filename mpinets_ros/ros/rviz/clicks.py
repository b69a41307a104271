"""Hand poses for what RViz's tools send: a point on a surface, or a place on the floor plan."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.axes import pointing
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.observation import Observation
from mpinets_ros.robot.inverse import all_solutions
from mpinets_ros.robot.limits import FINGER_OPEN, Limits
from mpinets_ros.robot.surface import gripper_points

PATCH = 0.03  # metres around a click that give the surface's normal
FOOTPRINT = 0.12  # metres around a 2D goal that the hand may cover
OVERHEAD = 0.8  # metres; what is higher than this, the hand goes under
OVER_NOTHING = 0.3  # the height of a 2D goal where nothing is seen
ROOM = 0.025  # metres between the hand's points and the scene's
YAWS = 24


def surface_normal(point: Array, observation: Observation) -> Array:
    """On the camera's side. A rod or a speck has many; this is the one nearest to the camera."""
    patch = observation.scene[np.linalg.norm(observation.scene - point, axis=1) < PATCH]
    if not len(patch) or observation.viewpoint is None:
        raise Fault("no_surface", "No seen surface is there. Click on the cloud.")
    _, spreads, axes = np.linalg.svd(patch - patch.mean(0), full_matrices=False)
    along = axes[spreads / np.sqrt(len(patch)) > PATCH / 5][:2]
    normal = observation.viewpoint - point
    normal -= along.T @ (along @ normal)
    return np.asarray(normal / np.linalg.norm(normal))


def _best(poses: Sequence[Pose], scene: Array, q: Array, limits: Limits) -> Pose:
    """The pose that the joints travel least to, of those where the hand has room if any."""
    near = KDTree(scene[np.linalg.norm(scene - poses[0].position, axis=1) < 2 * FOOTPRINT])
    options = []
    for pose in poses:
        solutions = all_solutions(pose.matrix, 64, 0.5, limits.bounds)
        if len(solutions):
            cramped = near.query(gripper_points(pose, FINGER_OPEN))[0].min() < ROOM
            options.append((cramped, np.linalg.norm(solutions - q, axis=1).min(), pose))
    return min(options, key=lambda option: option[:2])[2] if options else poses[0]


def _turned(position: Array, rotation: Rotation, count: int) -> list[Pose]:
    """At even angles about the hand's own axis."""
    angles = np.outer(np.arange(count), [0, 0, 2 * np.pi / count])
    return [Pose(position, each) for each in (rotation * Rotation.from_rotvec(angles)).as_quat()]


def facing(
    point: Array, observation: Observation, standoff: float, q: Array, limits: Limits
) -> Pose:
    """The hand points at a clicked surface, from `standoff` away. The arm is now at `q`."""
    normal = surface_normal(point, observation)
    poses = _turned(point + standoff * normal, pointing(-normal), YAWS)
    return _best(poses, observation.scene, q, limits)


def above(place: Pose, observation: Observation, standoff: float, q: Array, limits: Limits) -> Pose:
    """The hand points down, `standoff` over what is there, with its x along the place's arrow."""
    scene, (x, y, _) = observation.scene, place.position
    heights = scene[np.hypot(scene[:, 0] - x, scene[:, 1] - y) < FOOTPRINT, 2]
    heights = heights[heights < OVERHEAD]
    z = heights.max() + standoff if len(heights) else OVER_NOTHING
    yaw = np.arctan2(place.matrix[1, 0], place.matrix[0, 0])
    down = Rotation.from_euler("xyz", [np.pi, 0, yaw])
    return _best(_turned(np.array([x, y, z]), down, 2), scene, q, limits)  # both grip alike
