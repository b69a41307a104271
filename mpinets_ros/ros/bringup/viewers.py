"""RViz, and the publisher of the model that it draws."""

import os

from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.ros.bringup.programs import Program, released
from mpinets_ros.ros.graph import NAMESPACE
from mpinets_ros.ros.share import shipped


def model_publisher(urdf: str, joint_topic: str = "", use_sim_time: bool = False) -> Program:
    """With no `joint_topic` it sends only the fixed frames: the driver's own sends the rest."""
    return Program(
        released("robot_state_publisher"),
        "robot_state_publisher",
        parameters={"robot_description": urdf, "use_sim_time": use_sim_time},
        remappings={"joint_states": joint_topic} if joint_topic else {},
        namespace=f"/{NAMESPACE}",
    )


def rviz(robot: RobotSettings, own_model: bool, use_sim_time: bool = False) -> Program:
    """`own_model`: whether `model_publisher` runs."""
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise ValueError("RViz needs a display, and there is none: pass rviz:=false")
    model = "/robot_description"
    return Program(
        released("rviz2", "rviz:=false"),
        "rviz2",
        ["--display-config", str(shipped("mpinets.rviz")), "--fixed-frame", robot.base_frame],
        parameters={"use_sim_time": use_sim_time},
        remappings={model: f"/{NAMESPACE}{model}"} if own_model else {},
    )
