"""An independent judge of motions: the real meshes in FCL, and finite differences."""

import fcl
import numpy as np
from scipy.spatial import ConvexHull

from mpinets_ros.geometry.shapes import CYLINDER
from mpinets_ros.robot.kinematics import BODIES, body_poses
from mpinets_ros.robot.limits import PANDA, within_speed
from mpinets_ros.robot.meshes import collision_vertices
from mpinets_ros.robot.model import SELF_PAIRS


def _hull(body):
    vertices = collision_vertices(body)
    hull = ConvexHull(vertices)
    a, b, c = vertices[hull.simplices].swapaxes(0, 1)
    outwards = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(1) > 0
    faces = np.where(outwards[:, None], hull.simplices, hull.simplices[:, ::-1])
    faces = np.searchsorted(hull.vertices, faces)
    rows = np.c_[np.full(len(faces), 3), faces]
    return fcl.Convex(vertices[hull.vertices], len(faces), rows.ravel())


HULLS = [_hull(body) for body in range(BODIES)]


def solid(shape):
    if shape[3, 3] == CYLINDER:
        return fcl.Cylinder(shape[3, 0], 2 * shape[3, 2])
    return fcl.Box(*2 * shape[3, :3])


def distance(a, frame_a, b, frame_b):
    """Negative on contact, but not the depth."""
    pair = (a, frame_a), (b, frame_b)
    return fcl.distance(
        *(fcl.CollisionObject(g, fcl.Transform(f[:3, :3], f[:3, 3])) for g, f in pair)
    )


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


def assert_within_limits(q, limits=PANDA):
    """`q` is sampled at 1 kHz, as the robot sees it, and is at rest before and after."""
    assert ((q >= limits.lower) & (q <= limits.upper)).all()
    assert within_speed(limits, q[1:], np.diff(q, axis=0) / 0.001).all()
    q = np.pad(q, ((3, 3), (0, 0)), mode="edge")
    for order, limit in enumerate([limits.velocity, limits.acceleration, limits.jerk], 1):
        assert (np.abs(np.diff(q, order, axis=0)) / 0.001**order < limit).all(), order
