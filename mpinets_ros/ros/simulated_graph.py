"""The nodes of a simulation, under names that no driver uses."""

from collections.abc import Sequence

from mpinets_ros.formats.config import Config
from mpinets_ros.ros import isolation
from mpinets_ros.ros.graph import ONE_THREAD, Graph, node_parameters
from mpinets_ros.ros.share import shipped


def simulation_graph(
    config: Config, isolated: isolation.Isolation, more: Sequence[str] = ()
) -> Graph:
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
    nodes = node_parameters(config, ["simulator", "perception", "policy", *more], use_sim_time=True)
    nodes["simulator"]["use_sim_time"] = False  # it is the clock
    return Graph(nodes, ONE_THREAD | isolated.environment)
