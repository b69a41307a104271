"""Gazebo in the simulator's place: its command, its bridge's arguments, and the nodes."""

import os
import uuid
from importlib.metadata import PackageNotFoundError
from pathlib import Path

from mpinets_ros.formats.config import Config
from mpinets_ros.robot.meshes import description_folder
from mpinets_ros.ros import isolation
from mpinets_ros.ros.graph import ONE_THREAD, Graph, node_parameters
from mpinets_ros.ros.simulated_graph import isolated_config

# For ros_gz_bridge's parameter_bridge. `[` is from Gazebo only, and `]` to it.
BRIDGE = [
    "/clock@rosgraph_msgs/msg/Clock[gz.msgs.Clock",
    f"{isolation.JOINT_TOPIC}@sensor_msgs/msg/JointState[gz.msgs.Model",
    f"{isolation.DEPTH_TOPIC}@sensor_msgs/msg/Image[gz.msgs.Image",
    f"{isolation.CAMERA_INFO_TOPIC}@sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo",
    f"{isolation.CONTROLLER_TOPIC}@trajectory_msgs/msg/JointTrajectory]gz.msgs.JointTrajectory",
]


def gazebo_command(world: Path | str, gui: bool) -> list[str]:
    path = Path(world).expanduser().absolute()
    if not path.is_file():  # Gazebo would look for it on the web
        raise ValueError(f"there is no world file at {path}")
    return ["gz", "sim", "-r", *([] if gui else ["-s", "--headless-rendering"]), str(path)]


def gazebo_environment(isolated: isolation.Isolation) -> dict[str, str]:
    """For Gazebo and its bridge: on loopback, in a partition that nothing else knows."""
    try:
        models = [str(description_folder().parents[2]), os.environ.get("GZ_SIM_RESOURCE_PATH")]
    except PackageNotFoundError:
        raise ValueError("the arm's model is missing: pip install example-robot-data") from None
    return isolated.environment | {
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"mpinets_{uuid.uuid4().hex[:8]}",
        "GZ_RELAY": "",
        "GZ_TRANSPORT_IMPLEMENTATION": "zeromq",  # Zenoh would ignore GZ_IP
        "GZ_SIM_RESOURCE_PATH": os.pathsep.join(filter(None, models)),
    }


def gazebo_graph(config: Config, isolated: isolation.Isolation) -> Graph:
    """Perception and policy, for the Panda and the one camera that are bridged."""
    config = config.changed(robot={"prefix": "panda_"}, perception={"cameras": {}})
    nodes = node_parameters(isolated_config(config), ["perception", "policy"], use_sim_time=True)
    return Graph(nodes, ONE_THREAD | isolated.environment)
