"""Which nodes run, with which parameters and environment. Launch files and the demo both use it."""

import os
from typing import Any, NamedTuple

from mpinets_ros.formats.config import Config
from mpinets_ros.ros import isolation
from mpinets_ros.ros.share import PROFILE_VARIABLES, shipped, transport_profile

NAMESPACE = "mpinets"
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "LP_NUM_THREADS": "0"}


class Graph(NamedTuple):
    nodes: dict[str, dict[str, Any]]  # each node's parameters, by its name
    environment: dict[str, str]


def _nodes(config: Config, names: list[str], use_sim_time: bool) -> dict[str, dict[str, Any]]:
    shared = config.robot.model_dump() | {"use_sim_time": use_sim_time}
    return {name: shared | getattr(config, name).model_dump() for name in names}


def robot_graph(config: Config) -> Graph:
    """Perception and policy, for a camera and a controller that others start."""
    own_profile = any(os.environ.get(variable) for variable in PROFILE_VARIABLES)
    environment = _ONE_THREAD | ({} if own_profile else transport_profile("fastdds.xml"))
    return Graph(_nodes(config, ["perception", "policy"], use_sim_time=False), environment)


def simulation_graph(config: Config, isolated: isolation.Isolation) -> Graph:
    """The simulator, perception and policy. Whatever topics `config` names, they use their own."""
    config = config.changed(
        robot={"joint_topics": [isolation.JOINT_TOPIC]},
        perception={
            "depth_topic": isolation.DEPTH_TOPIC,
            "camera_info_topic": isolation.CAMERA_INFO_TOPIC,
            "points_topic": isolation.POINTS_TOPIC if config.simulator.camera_bag else "",
            "depth_scale": 0.001,
        },
        policy={"controller_topic": isolation.CONTROLLER_TOPIC},
        simulator={
            "scene": config.simulator.scene or str(shipped("tabletop.yaml")),
            "calibration": config.simulator.calibration or config.perception.calibration,
        },
    )
    nodes = _nodes(config, ["simulator", "perception", "policy"], use_sim_time=True)
    nodes["simulator"]["use_sim_time"] = False  # it is the clock
    return Graph(nodes, _ONE_THREAD | isolated.environment)
