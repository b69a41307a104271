"""A real Panda or FR3: its driver and controller, the camera, the nodes, RViz and MoveIt."""

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from mpinets_ros.ros.bringup.setups import hardware
from mpinets_ros.ros.launching import launch_arguments, launch_config, launch_setup


def _start(context: LaunchContext) -> list:
    return launch_setup(hardware(launch_config(context), context.launch_configurations))


def generate_launch_description() -> LaunchDescription:
    arguments = launch_arguments(
        "mpinets.yaml",
        robot_ip="",
        robot="",
        controller="true",
        camera="realsense",
        rviz="true",
        moveit="none",
    )
    return LaunchDescription([*arguments, OpaqueFunction(function=_start)])
