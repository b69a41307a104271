"""The MuJoCo model of a scene, built on the manufacturer's URDF and collision meshes."""

import os
from collections.abc import Mapping
from ctypes.util import find_library

# EGL renders with no display. MuJoCo reads this on import.
if os.environ.setdefault("MUJOCO_GL", "egl") == "egl" and not find_library("EGL"):
    raise OSError("the simulator needs EGL: apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri")

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from mpinets_ros.formats.calibration import Mount
from mpinets_ros.formats.settings.cell import Solid
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.depth import Intrinsics
from mpinets_ros.robot.meshes import description_folder
from mpinets_ros.sim.monitor import PERIOD
from mpinets_ros.sim.scene import Scene

__all__ = ["ARM_GROUP", "CAMERA", "FINGERS", "INTRINSICS", "build_spec", "mujoco", "posed"]

CAMERA = "camera"
INTRINSICS = Intrinsics(640, 480, 457.0, 457.0, 319.5, 239.5)  # 70 by 55 degrees, as an L515
ARM_GROUP = 1
FINGERS = "panda_leftfinger", "panda_rightfinger"
FINGER_SPEED, GRIP_FORCE = 0.05, 40.0  # m/s and N, of each finger
FRICTION = 0.8  # of a loose solid, on anything
ROTOR_INERTIA = 0.1  # kg m², at each joint; the URDF has none
_PACKAGE = "package://example-robot-data/robots/panda_description"


def _wxyz(quaternion_xyzw: object) -> np.ndarray:
    return np.roll(np.asarray(quaternion_xyzw), 1)


def _drive_finger(spec: mujoco.MjSpec, name: str) -> None:
    """A stiff servo of limited force, against damping that lets that force reach FINGER_SPEED."""
    joint = spec.joint(name)
    joint.armature, joint.damping[0] = 1.0, GRIP_FORCE / FINGER_SPEED
    servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    servo.set_to_position(kp=GRIP_FORCE / 0.001)
    servo.forcerange = -GRIP_FORCE, GRIP_FORCE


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
    for number in 1, 2:
        _drive_finger(spec, f"panda_finger_joint{number}")
    spec.add_exclude(bodyname1="panda_link0", bodyname2="panda_link1")
    spec.add_exclude(bodyname1="panda_leftfinger", bodyname2="panda_rightfinger")
    return spec


def _add_solid(parent: mujoco.MjsBody, name: str, solid: Solid) -> mujoco.MjsBody:
    pose, half = Pose(solid.center, solid.quaternion_xyzw), solid.shape[3, :3]
    body = parent.add_body(name=name, pos=pose.position, quat=_wxyz(pose.quaternion_xyzw))
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX if solid.size else mujoco.mjtGeom.mjGEOM_CYLINDER,
        size=half if solid.size else (half[0], half[2], 0),
    )
    return body


def _add_scene(spec: mujoco.MjSpec, scene: Scene) -> None:
    for name, solid in scene.solids.items():
        body = _add_solid(spec.worldbody, name, solid)
        (geom,) = body.geoms
        body.mocap, geom.rgba = solid.speed > 0, (*solid.color, 1)
        if solid.mass:
            body.add_freejoint()
            # Hard contacts with friction against twisting too, or it would sag and swing.
            geom.mass, geom.priority, geom.condim = solid.mass, 1, 4
            geom.friction, geom.solref = (FRICTION, 0.005, 0), (0.004, 1)
            spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 20


def _add_camera(spec: mujoco.MjSpec, name: str, mount: Mount) -> None:
    # MuJoCo's cameras look along -z, with y up.
    turned = Rotation.from_quat(mount.pose.quaternion_xyzw) * Rotation.from_rotvec([np.pi, 0, 0])
    spec.body(f"panda_{mount.link}").add_camera(
        name=name, pos=mount.pose.position, quat=_wxyz(turned.as_quat())
    )


def build_spec(
    scene: Scene, cameras: Pose | Mapping[str, Mount], attached: Mapping[str, Solid] = {}
) -> mujoco.MjSpec:
    """`cameras`: by name, or the optical frame of one that is fixed. `attached`: to the TCP."""
    spec = _robot()
    spec.option.timestep = PERIOD
    for name, solid in attached.items():
        (geom,) = _add_solid(spec.body("panda_hand_tcp"), f"attached {name}", solid).geoms
        geom.group, geom.density = ARM_GROUP, 0
    _add_scene(spec, scene)
    mounts = {CAMERA: Mount("link0", cameras, "")} if isinstance(cameras, Pose) else cameras
    for name, mount in mounts.items():
        _add_camera(spec, name, mount)
    return spec


def posed(model: mujoco.MjModel, scene: Scene) -> mujoco.MjData:
    """The model at the scene's start."""
    data = mujoco.MjData(model)
    data.qpos[:7], data.qpos[7:9], data.ctrl[:] = scene.start, scene.finger, scene.finger
    mujoco.mj_forward(model, data)
    return data
