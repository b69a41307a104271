"""The URDF of the arm with its camera, for RViz and TF."""

import warnings
from pathlib import Path

from scipy.spatial.transform import Rotation

from mpinets_ros.formats.calibration import LINK_FROM_OPTICAL, read_calibration
from mpinets_ros.formats.config import Config
from mpinets_ros.formats.settings.perception import FROM_TF
from mpinets_ros.robot.meshes import description_folder
from mpinets_ros.ros.share import shipped


def expanded(path: Path | str, arguments: dict[str, str]) -> str:
    """The XML that a xacro file stands for."""
    import xacro

    try:
        return str(xacro.process_file(str(path), mappings=arguments).toxml())
    except Exception as error:  # it lets those of the XML parser and of `$(find)` through
        raise ValueError(f"cannot expand {path}: {error}") from None


def _camera(config: Config) -> dict[str, str]:
    if config.perception.calibration == FROM_TF:
        return {}  # someone else places it
    mount = read_calibration(config.perception.calibration, config.robot.base_frame)
    if mount.link is None:
        return {}
    # A RealSense's own link is at its depth imager. From any other frame, only the driver knows
    # the way there, and goals in the camera's frames must not be off by the difference.
    name, depth, rest = mount.camera_frame.rpartition("_depth_optical_frame")
    body = mount.pose.matrix[:3, :3] @ LINK_FROM_OPTICAL.matrix[:3, :3].T
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")  # it looks straight down; any roll will do
        rpy = Rotation.from_matrix(body).as_euler("xyz")
    return {
        "with_camera": "true",
        "camera_link": f"{name}_link" if depth and not rest else "mpinets_camera",
        "camera_parent": config.robot.prefix + mount.link,
        "camera_xyz": " ".join(f"{x:.6f}" for x in mount.pose.position),
        "camera_rpy": " ".join(f"{x:.6f}" for x in rpy),
    }


def description(arm: Path, config: Config) -> str:
    """`arm`: a URDF or xacro file of the arm alone."""
    xacro = shipped("arm_with_camera.urdf.xacro", under="urdf")
    return expanded(xacro, {"arm": str(arm)} | _camera(config))


def simulated_description(config: Config) -> str:
    """With the simulator's own Panda, which is in no ROS package."""
    folder = description_folder()
    urdf = description(folder / "urdf" / "panda.urdf", config)
    urdf = urdf.replace("package://example-robot-data/robots/panda_description", folder.as_uri())
    return urdf.replace('"panda_', f'"{config.robot.prefix}')
