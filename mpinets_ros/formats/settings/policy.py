"""How goals are planned, and when the arm may move."""

from typing import Literal

from pydantic import Field

from mpinets_ros.formats.schema import Number, Section


class PolicySettings(Section):
    mode: Literal["open_loop", "closed_loop"] = "open_loop"
    auto_execute: bool = False
    speed: Number = Field(default=0.25, ge=0.01, le=1)
    margin: Number = Field(default=0.015, ge=0.004, le=0.05)
    wait_timeout: Number = Field(default=10.0, ge=0)
    controller_topic: str = "/panda_arm_controller/joint_trajectory"
    weights: str = ""
    fallback: bool = True
    planning_time: Number = Field(default=0.8, gt=0, le=60)
    horizon: Number = Field(default=0.2, ge=0.05, le=1)
    command_delay: Number = Field(default=0.08, ge=0.03, le=0.5)
    max_cloud_age: Number = Field(default=0.25, gt=0, le=2)
    max_joint_age: Number = Field(default=0.1, gt=0, le=1)
    max_tracking_error: Number = Field(default=0.015, gt=0, le=0.05)
    sensor_timeout: Number = Field(default=2.0, ge=0)
