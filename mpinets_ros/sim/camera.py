"""A depth camera that sees the scene and the robot."""

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.sim.model import CAMERA, INTRINSICS, mujoco

NEAR, FAR = 0.25, 9.0  # metres; outside them a pixel reads 0, as an L515's does


class DepthCamera:
    def __init__(self, model: mujoco.MjModel, noise: float, seed: int) -> None:
        """`noise`: the standard deviation at 1 m, in metres. It grows with depth squared."""
        self._renderer = mujoco.Renderer(model, INTRINSICS.height, INTRINSICS.width)
        self._renderer.enable_depth_rendering()
        self._rng = np.random.default_rng(seed)
        # Drawing noise costs as much as rendering, so each frame takes a slice of one long draw.
        pixels = INTRINSICS.width * INTRINSICS.height
        self._noise = np.float32(noise) * self._rng.standard_normal(2 * pixels, np.float32)

    def capture(self, data: mujoco.MjData) -> Array:
        """(height, width) uint16 millimetres."""
        self._renderer.update_scene(data, CAMERA)
        depth = self._renderer.render()
        start = self._rng.integers(depth.size)
        depth += self._noise[start : start + depth.size].reshape(depth.shape) * depth * depth
        return np.rint(1000 * depth * ((depth > NEAR) & (depth < FAR))).astype(np.uint16)

    def close(self) -> None:
        self._renderer.close()
