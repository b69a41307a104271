"""The simulator with the perception and policy nodes, on loopback, in a ROS domain of their own."""

from launch import LaunchContext, LaunchDescription
from launch.actions import LogInfo, OpaqueFunction, RegisterEventHandler
from launch.event_handlers import OnShutdown

from mpinets_ros.ros.bringup.setups import simulation
from mpinets_ros.ros.isolation import Isolation
from mpinets_ros.ros.launching import launch_arguments, launch_config, launch_setup


def _start(context: LaunchContext) -> list:
    config, isolated = launch_config(context), Isolation()
    return [
        LogInfo(msg=f"To talk to this simulation: export ROS_DOMAIN_ID={isolated.domain}"),
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: isolated.close())),
        *launch_setup(simulation(config, context.launch_configurations, isolated)),
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = launch_arguments("simulation.yaml", rviz="false")
    return LaunchDescription([*arguments, OpaqueFunction(function=_start)])
