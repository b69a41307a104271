"""What a camera shows of the arm at rest, for calibration."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.perception.depth import DepthImage, Frame

FRAMES = 9  # of each posture
_MOST_POINTS = 200_000


class Shot(NamedTuple):
    points: Array  # (n, 3) in the optical frame, all finite
    q: Array
    finger: float


def shot_of(frames: Sequence[Frame], q: Array, finger: float) -> Shot:
    """Of images, each pixel's median. Clouds have no pixels to match, so the last stands alone."""
    points = frames[-1]
    if isinstance(points, DepthImage):
        images = [frame.metres for frame in frames if isinstance(frame, DepthImage)]
        points = points._replace(metres=np.sort(images, axis=0)[len(images) // 2]).points
    points = points[np.isfinite(points).all(axis=1) & (points[:, 2] > 0)]
    return Shot(points[:: len(points) // _MOST_POINTS + 1], q, finger)
