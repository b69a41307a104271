"""A graph as `ros2 launch` actions. Only the launch files import this."""

from typing import Any

from launch import LaunchContext
from launch.actions import DeclareLaunchArgument, Shutdown
from launch_ros.actions import Node

from mpinets_ros.formats.config import Config, read_config
from mpinets_ros.ros.graph import NAMESPACE, Graph
from mpinets_ros.ros.share import shipped

_OVERRIDES = {
    "calibration": ("perception", "The camera's calibration file"),
    "mode": ("policy", "open_loop or closed_loop"),
    "speed": ("policy", "The share of the joint speed limits to use, up to 1"),
}


def launch_arguments(default_config: str) -> list[Any]:
    default = str(shipped(default_config))
    return [DeclareLaunchArgument("config", default_value=default, description="The settings")] + [
        DeclareLaunchArgument(name, default_value="", description=f"{text}; overrides the config")
        for name, (_, text) in _OVERRIDES.items()
    ]


def launch_config(context: LaunchContext) -> Config:
    given = context.launch_configurations
    config = read_config(given["config"])
    for name, (section, _) in _OVERRIDES.items():
        if given[name]:
            config = config.changed(**{section: {name: given[name]}})
    return config


def launch_nodes(graph: Graph) -> list[Any]:
    """If one node ends, all do."""
    return [
        Node(
            package="mpinets_ros",
            executable=f"mpinets_{name}",
            name=name,
            namespace=f"/{NAMESPACE}",
            parameters=[parameters],
            additional_env=graph.environment,
            output="screen",
            on_exit=Shutdown(reason=f"the {name} node ended"),
        )
        for name, parameters in graph.nodes.items()
    ]
