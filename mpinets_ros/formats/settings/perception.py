"""The cameras, and how their frames become a scene."""

from pydantic import Field

from mpinets_ros.formats.schema import Number, Section

FROM_TF = "tf"  # in place of a calibration file


class PerceptionSettings(Section):
    calibration: str = ""
    depth_topic: str = "/camera/camera/depth/image_rect_raw"
    camera_info_topic: str = "/camera/camera/depth/camera_info"
    points_topic: str = ""
    depth_scale: Number = Field(default=0.001, gt=0, le=0.01)
    min_valid_fraction: Number = Field(default=0.2, gt=0, le=1)
    robot_padding: Number = Field(default=0.03, ge=0.005, le=0.1)
    forget_after: Number = Field(default=30.0, gt=0)
