"""An independent judge of motions: the real meshes in Coal, and finite differences."""

import coal
import numpy as np

from mpinets_ros.geometry.shapes import CYLINDER
from mpinets_ros.robot.kinematics import BODIES, body_poses
from mpinets_ros.robot.limits import PANDA
from mpinets_ros.robot.meshes import collision_vertices
from mpinets_ros.robot.model import SELF_PAIRS


def _hull(body):
    points = coal.StdVec_Vec3s()
    points.extend(list(collision_vertices(body)))
    return coal.Convex.convexHull(points, True, "Qt")


HULLS = [_hull(body) for body in range(BODIES)]


def solid(shape):
    if shape[3, 3] == CYLINDER:
        return coal.Cylinder(shape[3, 0], 2 * shape[3, 2])
    return coal.Box(*2 * shape[3, :3])


def distance(a, frame_a, b, frame_b):
    at_a, at_b = (coal.Transform3s(f[:3, :3].copy(), f[:3, 3].copy()) for f in (frame_a, frame_b))
    return coal.distance(a, at_a, b, at_b, coal.DistanceRequest(), coal.DistanceResult())


def scene_gap(path, shapes, finger=0.04):
    """The least distance from the moving links to the shapes, over the rows of `path`."""
    least, solids = np.inf, [(solid(shape), shape) for shape in shapes]
    for q in np.atleast_2d(path):
        frames = body_poses(q, finger)
        for thing, shape in solids:
            beyond = np.abs((frames[:, :, 3] - shape[:3, 3]) @ shape[:3, :3]) - shape[3, :3]
            for body in np.flatnonzero(beyond.max(1)[1:] < 0.35) + 1:
                least = min(least, distance(HULLS[body], frames[body], thing, shape))
    return least


def self_gap(path, finger=0.04):
    poses = (body_poses(q, finger) for q in np.atleast_2d(path))
    return min(distance(HULLS[a], f[a], HULLS[b], f[b]) for f in poses for a, b in SELF_PAIRS)


def sampled(trajectory, period=0.01):
    return trajectory.at(np.arange(0, trajectory.duration + period, period))


def assert_within_limits(q):
    """`q` is sampled at 1 kHz, as the robot sees it, and is at rest before and after."""
    assert ((q >= PANDA.lower) & (q <= PANDA.upper)).all()
    q = np.pad(q, ((3, 3), (0, 0)), mode="edge")
    for order, limit in enumerate([PANDA.velocity, PANDA.acceleration, PANDA.jerk], 1):
        assert (np.abs(np.diff(q, order, axis=0)) / 0.001**order < limit).all(), order
