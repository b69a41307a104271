"""Perception on rendered depth images: a table, solids that can be put anywhere, and cameras."""

import os
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from mpinets_ros.formats.calibration import read_calibration
from mpinets_ros.formats.schema import read_yaml
from mpinets_ros.formats.settings.cell import Workspace
from mpinets_ros.formats.settings.perception import PerceptionSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.geometry.shapes import NO_SHAPES
from mpinets_ros.perception.depth import depth_image
from mpinets_ros.perception.eye import Capture, Eye
from mpinets_ros.perception.pipeline import Perception
from mpinets_ros.perception.voxels import VoxelGrid
from mpinets_ros.robot.limits import READY
from mpinets_ros.ros.share import shipped
from mpinets_ros.sim.camera import DepthCamera
from mpinets_ros.sim.model import INTRINSICS, build_spec, mujoco, posed
from mpinets_ros.sim.scene import Scene

TRIALS = int(os.environ.get("MPINETS_TRIALS", 1))  # more make some tests benchmarks
FRONT = read_calibration(shipped("simulated_camera.yaml"), "panda_link0").pose
AWAY = [0, 0, -2]
ASIDE = READY + np.eye(7)[0] * 1.2
SOLIDS = {
    "cube": {"size": [0.06] * 3},
    "crate": {"size": [0.2] * 3},
    "board": {"size": [0.01, 1.0, 1.6]},
    "can": {"radius": 0.03, "height": 0.12},
    "rod": {"radius": 0.005, "height": 0.4},
}


def looking(position, at=(0.25, 0, 0.35)):
    """An upright optical frame."""
    z = np.subtract(at, position) / np.linalg.norm(np.subtract(at, position))
    x = np.cross(z, [0, 0, 1]) / np.hypot(*z[:2])
    return Pose.from_matrix(np.c_[x, np.cross(z, x), z, position])


def anywhere(rng):
    """A camera around the front of the cell, 1.2 to 1.7 m from its middle."""
    bearing, rise, reach = rng.uniform([-1.6, 0.2, 1.2], [1.6, 0.8, 1.7])
    direction = np.cos(rise) * np.cos(bearing), np.cos(rise) * np.sin(bearing), np.sin(rise)
    return looking([0.25, 0, 0.35] + reach * np.array(direction))


def perturbed(pose, metres, degrees, rng):
    shift, axis = (v / np.linalg.norm(v) for v in rng.normal(size=(2, 3)))
    turn = Rotation.from_rotvec(np.radians(degrees) * axis)
    turned = turn * Rotation.from_quat(pose.quaternion_xyzw)
    return Pose(pose.position + metres * shift, turned.as_quat())


@cache
def _world():
    tabletop = read_yaml(Scene, shipped("tabletop.yaml"))
    solids = {name: tabletop.solids[name].model_dump() for name in ("floor", "wall", "table")}
    solids |= {name: solid | {"center": AWAY, "speed": 1} for name, solid in SOLIDS.items()}
    scene = Scene(format_version=1, solids=solids)
    model = build_spec(scene, FRONT).compile()
    return model, posed(model, scene), DepthCamera(model, 0.001, seed=0)


def render(q=READY, camera=FRONT, finger=0.04, **centres):
    """uint16 millimetres. Solids that are given no centre are away."""
    model, data, renderer = _world()
    data.qpos[:7], data.qpos[7:9] = q, finger
    data.mocap_pos[:] = [centres.get(name, AWAY) for name in SOLIDS]
    turned = Rotation.from_quat(camera.quaternion_xyzw) * Rotation.from_rotvec([np.pi, 0, 0])
    model.cam_pos[0], model.cam_quat[0] = camera.position, np.roll(turned.as_quat(), 1)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_camlight(model, data)
    return renderer.capture(data)


def verdict(depth, pose, q=READY):
    """On the calibration, by one frame."""
    eye = Eye(PerceptionSettings(min_valid_fraction=0.01), 0, VoxelGrid())
    eye.see(Capture(0.0, depth_image(depth, INTRINSICS, 0.001), pose, q, 0.04), NO_SHAPES)
    return eye.verdict[0]


class Rig:
    """`pose` is where perception believes the main camera is, and `true_pose` where it is."""

    def __init__(self, workspace=None, **settings):
        self.perception = Perception(PerceptionSettings(**settings), workspace or Workspace())
        self.pose = self.true_pose = FRONT
        self.time, self.finger, self.unseen = 100.0, 0.04, None

    def add(self, depth, pose, q=READY, **more):
        frame = depth_image(depth, INTRINSICS, 0.001)
        self.perception.add(Capture(self.time, frame, pose, q, self.finger, **more))

    def observe(self, depth, q=READY, after=1 / 30, **more):
        self.time += after
        self.add(depth, self.pose, q, **more)
        return self.perception.observation(q, self.finger)

    def see(self, q=READY, after=1 / 30, earlier=None, **centres):
        depth = render(q, self.true_pose, self.finger, **centres)
        return self.observe(depth, q, after, earlier=earlier)

    def survey(self, q=READY, after=0.25, **more):
        """The newest map of unseen space. By default each frame gets a whole round."""
        self.see(q, after, **more)
        unseen = self.perception.survey()
        self.unseen = self.unseen if unseen is None else unseen
        return self.unseen


def near(observation, centre, reach=0.045):
    return np.abs(observation.scene - centre).max(axis=1) < reach


def off_table(observation, height=0.04):
    return observation.scene[observation.scene[:, 2] > height]
