"""Which nodes run, with which parameters and environment. Launch files and the demo both use it."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from mpinets_ros.formats.config import Config
from mpinets_ros.ros import isolation

NAMESPACE = "mpinets"
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "LP_NUM_THREADS": "0"}
_PROFILE_VARIABLES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"


class Graph(NamedTuple):
    nodes: dict[str, dict[str, Any]]  # each node's parameters, by its name
    environment: dict[str, str]


def shipped(name: str) -> Path:
    """A file of `config/`: in the checkout, or under the prefix that pip or colcon installed to."""
    root = Path(__file__).parents[2]
    folders = [root / "config"] if (root / "package.xml").exists() else []
    folders += [prefix / "share" / "mpinets_ros" / "config" for prefix in (root, *root.parents)]
    for folder in folders:
        if (folder / name).exists():
            return folder / name
    raise ValueError(f"the package's config/{name} is not installed")


def _profile() -> dict[str, str]:
    return dict.fromkeys(_PROFILE_VARIABLES, str(shipped("fastdds.xml")))


def _nodes(config: Config, names: list[str], use_sim_time: bool) -> dict[str, dict[str, Any]]:
    shared = config.robot.model_dump() | {"use_sim_time": use_sim_time}
    return {name: shared | getattr(config, name).model_dump() for name in names}


def robot_graph(config: Config) -> Graph:
    """Perception and policy, for a camera and a controller that others start."""
    own_profile = any(os.environ.get(variable) for variable in _PROFILE_VARIABLES)
    environment = _ONE_THREAD | ({} if own_profile else _profile())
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
    return Graph(nodes, _ONE_THREAD | _profile() | isolated.environment)
