"""How far from its model a camera shows the arm.

A calibration that is a degree off moves the whole arm by centimetres, but nearly rigidly. So one
shift takes up most of the error, and the self-filter needs no padding that would hide obstacles.
"""

from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array, compiled
from mpinets_ros.geometry.vectors import dot, minus, norm, rotate, to_local, to_parent, vector
from mpinets_ros.perception.body import Body, mark_near
from mpinets_ros.robot.hulls import box_distance, hull_distance
from mpinets_ros.robot.kinematics import BODIES, HAND, body_poses

CAPTURE = 0.1  # metres from the model within which points may be the arm's
# A fit is good if, of the points around the model, this share is on it...
AROUND, ON, SHARE = 0.05, 0.015, 0.7
# ...and they cover so many voxels, links and metres that no box beside the arm passes for it.
FEWEST_VOXELS, FEWEST_LINKS, LEAST_SPAN = 600, 4, 0.45
_SAMPLED, _USED = 2000, 250  # points of the scene, and of those near the arm
_WARM, _COLD = (0.03, 0.025), (0.1, 0.1, 0.08, 0.06, 0.05, 0.04, 0.03, 0.025)  # each step's reach
_GUESS = np.array([0.0, 0.0, 0.0, 0.5])
_PRIOR = np.array([3e-3, 3e-3, 3e-3, 1e-6])  # what cannot be seen stays at the guess


class Fit(NamedTuple):
    state: Array  # the shift in the base frame, then the frame's lag as a share of LAG
    reach: float  # metres from the camera to the arm

    @property
    def shift(self) -> Array:
        return self.state[:3]


@compiled
def _terms(points: Array, frames: Array, motion: Array, camera: Array, reach: float) -> Array:
    """For each point: its distance, or inf if it is not the arm's; four slopes; and its link."""
    terms = np.zeros((len(points), 6))
    for i in range(len(points)):
        point, least, nearest, normal = vector(points[i]), reach, 0, (0.0, 0.0, 1.0)
        for body in range(BODIES):
            local = to_local(frames[body], point)
            if box_distance(body, local) < least:
                distance, outward = hull_distance(body, local)
                if distance < least:
                    least, nearest, normal = distance, body, outward
        # The base stands on something, and the fingers are often next to something.
        terms[i, 0], terms[i, 5] = least if 0 < nearest <= HAND else np.inf, nearest
        normal, ray = rotate(frames[nearest], normal), minus(point, vector(camera))
        if dot(normal, ray) < 0.3 * norm(ray):  # the camera cannot see a far side
            terms[i, 1], terms[i, 2], terms[i, 3] = normal
            terms[i, 4] = dot(normal, to_parent(motion[nearest], to_local(frames[nearest], point)))
    return terms


def _is_an_arm(points: Array, links: Array, voxels: float) -> bool:
    return bool(
        voxels >= FEWEST_VOXELS
        and np.count_nonzero(np.bincount(links.astype(int)) >= 0.05 * len(links)) >= FEWEST_LINKS
        and np.linalg.norm(np.ptp(points, axis=0)) >= LEAST_SPAN
    )


def fit_arm(
    seen: Array, body: Body, postures: tuple[Array, Array, float], camera: Array, last: Fit | None
) -> Fit | None:
    """None unless the points clearly show the arm. `postures`: as `swept_body` takes them."""
    q, earlier, finger = postures
    sample = np.ascontiguousarray(seen[:: len(seen) // _SAMPLED + 1])
    near = np.empty(len(sample), bool)
    mark_near(sample, body, np.zeros(3), CAPTURE, near)
    sample = sample[near]
    voxels = len(seen) * len(sample) / max(len(near), 1)  # that the sample stands for
    if voxels < FEWEST_VOXELS:
        return None
    sample = sample[:: len(sample) // _USED + 1].astype(np.float64)
    motion = body_poses(earlier, finger) - body.frames[0]
    for state, reaches in ([(last.state, _WARM)] if last else []) + [(_GUESS, _COLD)]:
        for reach in reaches:
            frames = body_poses(q + state[3] * (earlier - q), finger)
            terms = _terms(sample - state[:3], frames, motion, camera, max(reach, AROUND))
            gaps, slopes = np.minimum(terms[:, 0], 1.0), terms[:, 1:5]
            weighted = slopes.T * (np.maximum(1 - (gaps / reach) ** 2, 0) ** 2)  # Tukey's weights
            prior = _PRIOR * max(np.count_nonzero(gaps < reach), 1)
            pull = weighted @ gaps + prior * (_GUESS - state)
            state = state + np.linalg.solve(weighted @ slopes + np.diag(prior), pull)
            state[3] = min(max(state[3], -0.5), 1.5)
        on = np.abs(gaps) < ON
        if on.sum() >= SHARE * np.count_nonzero(gaps < AROUND) and _is_an_arm(
            sample[on], terms[on, 5], voxels * on.mean()
        ):
            return Fit(state, float(np.linalg.norm(sample[on].mean(0) - camera)))
    return None
