"""The simulated cell's scene, sensors and faults."""

from typing import Literal

from pydantic import Field

from mpinets_ros.formats.schema import Name, Number, Section


class TrueCamera(Section):
    calibration: str


class SimulatorSettings(Section):
    scene: str = ""
    calibration: str = ""
    cameras: dict[Name, TrueCamera] = Field(default={})
    camera: Literal["working", "silent", "blind", "corrupt"] = "working"
    camera_bag: str = ""
    camera_lag: Number = Field(default=0.0, ge=0, le=2)
    depth_noise: Number = Field(default=0.001, ge=0, le=0.02)
    joint_states: Literal["working", "corrupt"] = "working"
    max_command_delay: Number = Field(default=0.02, ge=0, le=0.5)
    brakes_on: bool = False
    clock_offset: Number = Field(default=0.0, ge=0, le=1e6)
    lockstep: bool = True
    real_time: bool = True
    recording: str = ""
    seed: int = Field(default=0, ge=0)
