"""The perception and policy nodes, for a camera and an arm whose drivers are already running."""

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from mpinets_ros.ros.bringup.setups import beside_drivers
from mpinets_ros.ros.launching import launch_arguments, launch_config, launch_setup


def _start(context: LaunchContext) -> list:
    return launch_setup(beside_drivers(launch_config(context), context.launch_configurations))


def generate_launch_description() -> LaunchDescription:
    arguments = launch_arguments("mpinets.yaml", rviz="false", moveit="none")
    return LaunchDescription([*arguments, OpaqueFunction(function=_start)])
