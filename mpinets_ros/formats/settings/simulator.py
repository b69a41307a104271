"""The simulated cell's scene, sensors and faults."""

from typing import Literal

from pydantic import Field

from mpinets_ros.formats.schema import Number, Section


class SimulatorSettings(Section):
    scene: str = ""
    calibration: str = ""
    camera: Literal["working", "silent", "blind"] = "working"
    camera_bag: str = ""
    depth_noise: Number = Field(default=0.001, ge=0, le=0.02)
    max_command_delay: Number = Field(default=0.02, ge=0, le=0.5)
    brakes_on: bool = False
    lockstep: bool = True
    seed: int = Field(default=0, ge=0)
