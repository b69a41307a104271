"""The main camera's driver: ours, or Intel's realsense2_camera."""

from mpinets_ros.formats.config import Config
from mpinets_ros.formats.settings.realsense import RealSenseSettings
from mpinets_ros.ros.bringup.arms import settled
from mpinets_ros.ros.bringup.programs import Program, released

_TOPICS = {"depth_topic": "depth/image_rect_raw", "camera_info_topic": "depth/camera_info"}
_UNUSED = "infra", "infra1", "infra2", "confidence", "gyro", "accel"  # colour stays, for its frames


def with_camera(config: Config, driver: str) -> Config:
    """Both drivers send millimetres, on the same topics."""
    topics = {key: f"/camera/{config.realsense.name}/{topic}" for key, topic in _TOPICS.items()}
    images = topics | {"points_topic": "", "depth_scale": 0.001}
    return settled(config, f"camera:={driver}", perception=images)


def stock_camera(settings: RealSenseSettings) -> Program:
    parameters = {"camera_name": settings.name, "serial_no": settings.serial}
    if settings.profile:  # renamed in 4.55
        names = "depth_module.profile", "depth_module.depth_profile"
        parameters |= dict.fromkeys(names, settings.profile)
    return Program(
        released("realsense2_camera", "camera:=realsense"),
        "realsense2_camera_node",
        parameters=parameters | {f"enable_{stream}": False for stream in _UNUSED},
        # Up to 4.54, which an L515 needs, the topics lack the node's name.
        remappings={f"/camera/{t}": f"/camera/{settings.name}/{t}" for t in _TOPICS.values()},
        namespace="/camera",
        name=settings.name,
    )
