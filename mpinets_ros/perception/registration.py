"""A camera's pose, refined by registering what it shows of the arm to the arm's meshes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import open3d
from scipy.ndimage import gaussian_filter

from mpinets_ros.compiled import Array
from mpinets_ros.formats.calibration import Mount
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.mount import BASE, link_matrix
from mpinets_ros.perception.shots import Shot
from mpinets_ros.perception.surfaces import KINDS, Surface
from mpinets_ros.robot.hulls import distance_to_robot
from mpinets_ros.robot.surface import robot_points

SEARCH, _BIN = 0.2, 0.02  # metres: how far from its model the arm is looked for, and how finely
_REACHES = (0.05,) * 5 + (0.03,) * 4 + (0.015,) * 4 + (0.01,) * 5  # metres, in each step
ON = 0.015  # metres within which a point is on the arm
_MOST_POINTS = 6000  # of a posture
# What a fit must meet.
FEWEST_POINTS, LEAST_SHARE, LARGEST_RESIDUAL = 1000, 0.8, 0.006
LOOSEST = 1.5  # degrees by which the pose can turn before the surface is a millimetre off


class Registration(NamedTuple):
    pose: Pose  # in the mount's link
    kind: str  # of the meshes that fit best
    residual: float  # metres, root mean square, of the points on the arm
    points: int  # how many those are
    share: float  # of the arm's unhidden pixels
    looseness: float  # as LOOSEST


def _cloud(points: Array) -> open3d.geometry.PointCloud:
    return open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(np.float64)))


def _near_arm(shot: Shot, camera: Array, reach: float) -> Array:
    placed = shot.points @ camera[:3, :3].T + camera[:3, 3]
    return np.asarray(
        shot.points[distance_to_robot(placed, shot.q, shot.finger, 2 * reach) < reach]
    )


def _voted(shots: Sequence[Shot], links: Array, pose: Array) -> Array:
    """The pose, shifted so that most of the arm's visible surface has a point on it."""
    edges, votes = [np.arange(-SEARCH - _BIN / 2, SEARCH + _BIN, _BIN)] * 3, np.zeros(1)
    for shot, camera in zip(shots, links @ pose):
        aims = (robot_points(shot.q, shot.finger)[:400] - camera[:3, 3]) @ camera[:3, :3]
        model = Surface(KINDS[1], shot.q, shot.finger).cast(camera, aims)[0]
        seen = np.asarray(_cloud(_near_arm(shot, camera, SEARCH)).voxel_down_sample(_BIN).points)
        shifts = (model[np.isfinite(model[:, 0]), None] - seen).reshape(-1, 3)
        votes = votes + np.histogramdd(shifts[np.abs(shifts).max(axis=1) < SEARCH], edges)[0]
    peak, shift = gaussian_filter(votes, 0.6).argmax(), np.eye(4)
    shift[:3, 3] = _BIN * np.array(np.unravel_index(peak, votes.shape)) - SEARCH
    return np.asarray(pose @ shift)


def _pairs(surfaces: list[Surface], cameras: Array, seen: list[Array]) -> tuple[Array, ...]:
    """The points whose rays meet the arm; where; its normals; and how far behind it they are."""
    hits, normals = map(np.concatenate, zip(*map(Surface.cast, surfaces, cameras, seen)))
    met = np.isfinite(hits[:, 0])
    points, hits = np.concatenate(seen)[met], hits[met]
    return points, hits, normals[met], np.linalg.norm(points, axis=1) - np.linalg.norm(hits, axis=1)


def _registered(kind: str, shots: Sequence[Shot], links: Array, pose: Array) -> Registration:
    """Point-to-plane steps, matching along each pixel's ray, which is where its noise lies."""
    steps = open3d.pipelines.registration
    surfaces = [Surface(kind, shot.q, shot.finger) for shot in shots]
    seen = [_near_arm(shot, camera, _REACHES[0]) for shot, camera in zip(shots, links @ pose)]
    seen = [points[:: len(points) // _MOST_POINTS + 1] for points in seen]
    for reach in _REACHES:
        points, hits, normals, behind = _pairs(surfaces, links @ pose, seen)
        target, close = _cloud(hits), np.flatnonzero(np.abs(behind) < 2 * reach).astype(np.int32)
        target.normals = open3d.utility.Vector3dVector(normals)
        matches = open3d.utility.Vector2iVector(np.c_[close, close])
        estimator = steps.TransformationEstimationPointToPlane(steps.TukeyLoss(reach))
        pose = pose @ estimator.compute_transformation(_cloud(points), target, matches)

    points, hits, normals, behind = _pairs(surfaces, links @ pose, [shot.points for shot in shots])
    on = np.abs(behind) < ON
    if on.sum() < FEWEST_POINTS:
        return Registration(Pose.from_matrix(pose), kind, np.inf, int(on.sum()), 0.0, np.inf)
    residual = np.sqrt(np.mean(((points - hits) * normals)[on].sum(axis=1) ** 2))
    slopes = np.hstack([np.cross(hits[on], normals[on]), normals[on]])
    spread = np.linalg.inv(slopes.T @ slopes / on.sum() + 1e-12 * np.eye(6))
    looseness = np.degrees(0.001 * np.sqrt(np.linalg.eigvalsh(spread[:3, :3])[-1]))
    share = on.sum() / np.count_nonzero(behind > -2 * ON)
    return Registration(Pose.from_matrix(pose), kind, residual, int(on.sum()), share, looseness)


def register(shots: Sequence[Shot], rough: Mount) -> Registration:
    """Raises ValueError for a fit that is poor or that does not pin the pose down."""
    links = np.array([link_matrix(rough.link or BASE, shot.q) for shot in shots])
    start = _voted(shots, links, rough.pose.matrix)
    fits = [_registered(kind, shots, links, start) for kind in KINDS]
    fit = max(fits, key=lambda fit: fit.share / fit.residual)
    if fit.points < FEWEST_POINTS:
        raise ValueError(
            f"only {fit.points} points were found on the arm: the camera must see it, and the "
            f"rough calibration must show it within {100 * SEARCH:g} cm of its place"
        )
    if fit.share < LEAST_SHARE or fit.residual > LARGEST_RESIDUAL:
        raise ValueError(
            f"the fit is poor: {fit.share:.0%} of the arm's pixels lie on its model, "
            f"{1000 * fit.residual:.1f} mm off; it needs {LEAST_SHARE:.0%} and "
            f"{1000 * LARGEST_RESIDUAL:g} mm. Check the rough calibration and the unit of depth"
        )
    if fit.looseness > LOOSEST:
        raise ValueError(
            f"what the camera sees of the arm leaves its pose loose: {fit.looseness:.1f} degrees "
            f"for a millimetre, and the limit is {LOOSEST:g}. Show it more of the arm"
        )
    return fit
