"""Gazebo with the perception and policy nodes, on loopback, in a ROS domain of their own."""

from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node

from mpinets_ros.ros.gazebo import BRIDGE, gazebo_command, gazebo_environment, gazebo_graph
from mpinets_ros.ros.isolation import Isolation
from mpinets_ros.ros.launching import launch_arguments, launch_config, launch_nodes
from mpinets_ros.ros.share import shipped


def _nodes(context: LaunchContext) -> list:
    given, config, isolated = context.launch_configurations, launch_config(context), Isolation()
    environment = gazebo_environment(isolated)
    names = " ".join(f"{k}={environment[k]}" for k in ("ROS_DOMAIN_ID", "GZ_PARTITION", "GZ_IP"))
    return [
        LogInfo(msg=f"To talk to this simulation: export {names}"),
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: isolated.close())),
        ExecuteProcess(
            cmd=gazebo_command(given["world"], given["gui"] == "true"),
            additional_env=environment,
            output="screen",
            on_exit=Shutdown(reason="Gazebo ended"),
        ),
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            arguments=BRIDGE,
            additional_env=environment,
            output="screen",
            on_exit=Shutdown(reason="the bridge ended"),
        ),
        *launch_nodes(gazebo_graph(config, isolated)),
    ]


def generate_launch_description() -> LaunchDescription:
    world, switch = str(shipped("tabletop.sdf")), ["true", "false"]
    return LaunchDescription(
        [
            *launch_arguments("gazebo.yaml"),
            DeclareLaunchArgument("world", default_value=world, description="An SDF world file"),
            DeclareLaunchArgument(
                "gui", default_value="true", choices=switch, description="Open Gazebo's window"
            ),
            OpaqueFunction(function=_nodes),
        ]
    )
