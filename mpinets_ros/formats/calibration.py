"""Where the camera is: the pose of its optical frame in a frame of the robot."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from mpinets_ros.formats.schema import Quaternion, Section, Triple, read_yaml
from mpinets_ros.geometry.pose import Pose

FURTHEST = 10.0  # metres; a position beyond it is in some other unit


class Calibration(Section):
    format_version: Literal[1]
    parent_frame: str = Field(min_length=1)
    camera_frame: str = Field(min_length=1)
    position: Triple
    quaternion_xyzw: Quaternion

    @property
    def pose(self) -> Pose:
        return Pose(self.position, self.quaternion_xyzw)

    @model_validator(mode="after")
    def _plausible(self) -> "Calibration":
        if abs(self.pose.position).max() > FURTHEST:
            raise ValueError(f"position must be in metres, not {list(self.position)}")
        return self


def read_calibration(path: Path | str, base_frame: str) -> Calibration:
    """The calibration of a camera that is fixed in `base_frame`."""
    if not path:
        raise ValueError("no calibration file is given: set `calibration`")
    calibration = read_yaml(Calibration, path)
    if calibration.parent_frame != base_frame:
        raise ValueError(
            f"{path}: parent_frame must be '{base_frame}', not '{calibration.parent_frame}'; "
            "only a camera fixed in the cell is supported"
        )
    return calibration
