"""The cameras, and how their frames become a scene."""

from pydantic import Field, model_validator

from mpinets_ros.formats.schema import Name, Number, Section

FROM_TF = "tf"  # in place of a calibration file
MOST_CAMERAS = 5


class CameraSettings(Section):
    calibration: str = ""
    depth_topic: str = "/camera/camera/depth/image_rect_raw"
    camera_info_topic: str = "/camera/camera/depth/camera_info"
    points_topic: str = ""
    depth_scale: Number = Field(default=0.001, gt=0, le=0.01)
    min_valid_fraction: Number = Field(default=0.2, ge=0, le=1)

    @property
    def topic(self) -> str:
        """Where its frames arrive."""
        return self.points_topic or self.depth_topic


class PerceptionSettings(CameraSettings):
    """The keys of a camera describe the main one."""

    min_valid_fraction: Number = Field(default=0.2, gt=0, le=1)
    robot_padding: Number = Field(default=0.03, ge=0.005, le=0.1)
    forget_after: Number = Field(default=30.0, gt=0)
    check_calibration: bool = True
    cameras: dict[Name, CameraSettings] = Field(default={}, max_length=MOST_CAMERAS - 1)

    @property
    def all_cameras(self) -> list[CameraSettings]:
        """The main camera first."""
        return [self, *self.cameras.values()]

    @model_validator(mode="after")
    def _each_camera_once(self) -> "PerceptionSettings":
        topics = [camera.topic for camera in self.all_cameras]
        for i, (name, camera) in enumerate(self.cameras.items(), start=1):
            if camera.topic in topics[:i]:
                raise ValueError(f"cameras.{name} needs a topic of its own, not {camera.topic}")
        return self
