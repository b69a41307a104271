"""Random things for the hand to carry."""

import numpy as np
from scipy.spatial.transform import Rotation

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.shapes import box, cylinder


def random_load(rng: np.random.Generator) -> Array:
    """A shape in the TCP's frame: a camera, a thing held by its end or side, or a bulky one."""
    kind, length, radius = rng.random(), rng.uniform(0.04, 0.25), rng.uniform(0.01, 0.04)
    if kind < 0.25:
        centre = rng.choice([-1, 1]) * rng.uniform(0.04, 0.08), 0, rng.uniform(-0.08, -0.04)
        shape = box(centre, rng.uniform((0.02, 0.05, 0.02), (0.07, 0.14, 0.07)))
    elif kind < 0.55:
        shape = cylinder((0, 0, length / 2 - 0.025), radius, length)
    elif kind < 0.75:
        across = Rotation.from_rotvec([0, np.pi / 2 + rng.normal(0, 0.15), 0]).as_quat()
        shape = cylinder((rng.uniform(-0.4, 0.4) * length, 0, 0), radius, length, across)
    else:
        size = rng.uniform(0.03, (0.25, 0.16, 0.25))
        shape = box((rng.uniform(-0.3, 0.3) * size[0], 0, size[2] / 2 - rng.uniform(0, 0.08)), size)
    return shape.astype(np.float32).astype(np.float64)
