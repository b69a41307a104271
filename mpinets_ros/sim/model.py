"""The MuJoCo model of a scene, built on the manufacturer's URDF and collision meshes."""

import os
from ctypes.util import find_library

# EGL renders with no display. MuJoCo reads this on import.
if os.environ.setdefault("MUJOCO_GL", "egl") == "egl" and not find_library("EGL"):
    raise OSError("the simulator needs EGL: apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri")

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.depth import Intrinsics
from mpinets_ros.robot.meshes import description_folder
from mpinets_ros.sim.monitor import PERIOD
from mpinets_ros.sim.scene import Scene, SceneSolid

__all__ = ["ARM_GROUP", "CAMERA", "INTRINSICS", "build_spec", "mujoco", "posed"]

CAMERA = "depth"
INTRINSICS = Intrinsics(640, 480, 457.0, 457.0, 319.5, 239.5)  # 70 by 55 degrees, as an L515
ARM_GROUP = 1
ROTOR_INERTIA = 0.1  # kg m², at each joint; the URDF has none
_PACKAGE = "package://example-robot-data/robots/panda_description"


def _wxyz(quaternion_xyzw: object) -> np.ndarray:
    return np.roll(np.asarray(quaternion_xyzw), 1)


def _robot() -> mujoco.MjSpec:
    folder = description_folder()
    urdf = (folder / "urdf" / "panda.urdf").read_text(encoding="utf-8")
    spec = mujoco.MjSpec.from_string(urdf.replace(_PACKAGE, str(folder)))
    spec.compiler.fusestatic = False
    # The URDF gives each finger four boxes; the planner's model encloses the mesh.
    spec.add_mesh(name="finger", file=str(folder / "meshes" / "collision" / "finger.stl"))
    for name, quaternion_wxyz in ("left", (1, 0, 0, 0)), ("right", (0, 0, 0, 1)):
        finger = spec.body(f"panda_{name}finger")
        for geom in list(finger.geoms):
            spec.delete(geom)
        finger.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="finger", quat=quaternion_wxyz)
    for body in spec.bodies[1:]:
        body.gravcomp = 1.0  # the robot compensates for gravity itself
        for geom in body.geoms:
            geom.group, geom.rgba = ARM_GROUP, (0.93, 0.93, 0.95, 1)
    for joint in spec.joints:
        joint.armature = ROTOR_INERTIA
        joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE  # a passed limit is reported, not hidden
    spec.add_exclude(bodyname1="panda_link0", bodyname2="panda_link1")
    spec.add_exclude(bodyname1="panda_leftfinger", bodyname2="panda_rightfinger")
    return spec


def _add_solid(spec: mujoco.MjSpec, name: str, solid: SceneSolid) -> None:
    pose, half = Pose(solid.center, solid.quaternion_xyzw), solid.shape[3, :3]
    body = spec.worldbody.add_body(
        name=name, pos=pose.position, quat=_wxyz(pose.quaternion_xyzw), mocap=solid.speed > 0
    )
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX if solid.size else mujoco.mjtGeom.mjGEOM_CYLINDER,
        size=half if solid.size else (half[0], half[2], 0),
        rgba=(*solid.color, 1),
    )


def build_spec(scene: Scene, camera: Pose) -> mujoco.MjSpec:
    """`camera`: the depth camera's optical frame."""
    spec = _robot()
    spec.option.timestep = PERIOD
    spec.stat.extent = 1.0
    spec.visual.map.znear, spec.visual.map.zfar = 0.02, 30.0
    spec.visual.quality.offsamples = 0  # blended samples would invent depths at edges
    for name, solid in scene.solids.items():
        _add_solid(spec, name, solid)
    # MuJoCo's cameras look along -z, with y up.
    turned = Rotation.from_quat(camera.quaternion_xyzw) * Rotation.from_rotvec([np.pi, 0, 0])
    spec.worldbody.add_camera(
        name=CAMERA,
        pos=camera.position,
        quat=_wxyz(turned.as_quat()),
        fovy=np.degrees(2 * np.arctan(INTRINSICS.height / 2 / INTRINSICS.fy)),
    )
    return spec


def posed(model: mujoco.MjModel, scene: Scene) -> mujoco.MjData:
    """The model at the scene's start."""
    data = mujoco.MjData(model)
    data.qpos[:7], data.qpos[7:] = scene.start, scene.finger
    mujoco.mj_forward(model, data)
    return data
