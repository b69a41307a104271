"""A copy of the simulated cell that is posed and drawn on, never simulated."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.sim.model import build_spec, mujoco, posed
from mpinets_ros.sim.scene import Scene

Colour = tuple[float, float, float]
PLANNED: Colour = 0.95, 0.55, 0.1
TRAVELLED: Colour = 0.1, 0.7, 0.3
WIDTH, HEIGHT = 800, 600
_UNTURNED = np.eye(3).ravel()


class Stage:
    def __init__(self, scene: Scene, camera: Pose) -> None:
        spec = build_spec(scene, camera)
        spec.visual.global_.offwidth, spec.visual.global_.offheight = WIDTH, HEIGHT
        spec.stat.extent, spec.visual.map.znear, spec.visual.map.zfar = 1.0, 0.02, 30.0
        light = spec.visual.headlight
        light.ambient, light.diffuse, light.specular = [0.4] * 3, [0.35] * 3, [0.0] * 3
        spec.worldbody.add_light(pos=(1.5, -0.5, 4), dir=(-0.3, 0.12, -1), diffuse=[0.35] * 3)
        self.model = spec.compile()
        self.data = posed(self.model, scene)

    def pose(self, q: Array, movers: Mapping[str, Sequence[float]]) -> None:
        self.data.qpos[:7] = q
        for name, centre in movers.items():
            self.data.mocap_pos[self.model.body(name).mocapid[0]] = centre
        mujoco.mj_forward(self.model, self.data)


def aim(camera: mujoco.MjvCamera) -> None:
    camera.lookat, camera.distance = (0.4, 0.0, 0.52), 1.9
    camera.azimuth, camera.elevation = 160.0, -22.0


def _add(
    drawing: mujoco.MjvScene, kind: int, size: float, at: Array, colour: Colour | Array
) -> mujoco.MjvGeom:
    geom = drawing.geoms[drawing.ngeom]
    mujoco.mjv_initGeom(
        geom, kind, np.full(3, size), at, _UNTURNED, np.array([*colour, 1], np.float32)
    )
    drawing.ngeom += 1
    return geom


def draw_line(drawing: mujoco.MjvScene, points: Array, colour: Colour) -> None:
    kind = mujoco.mjtGeom.mjGEOM_CAPSULE
    for a, b in pairwise(points):
        if np.abs(a - b).max() > 1e-6 and drawing.ngeom < drawing.maxgeom:
            mujoco.mjv_connector(_add(drawing, kind, 0.0, a, colour), kind, 0.004, a, b)


def draw_points(
    drawing: mujoco.MjvScene, points: Array, colours: Colour | Array, size: float
) -> None:
    for point, colour in zip(points.astype(float), np.broadcast_to(colours, points.shape)):
        _add(drawing, mujoco.mjtGeom.mjGEOM_BOX, size, point, colour)
