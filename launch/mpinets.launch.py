"""The perception and policy nodes, for a camera and an arm whose drivers are already running."""

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from mpinets_ros.ros.graph import robot_graph
from mpinets_ros.ros.launching import launch_arguments, launch_config, launch_nodes


def _nodes(context: LaunchContext) -> list:
    return launch_nodes(robot_graph(launch_config(context)))


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*launch_arguments("mpinets.yaml"), OpaqueFunction(function=_nodes)])
