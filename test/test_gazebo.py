"""What can be said of the Gazebo set-up without Gazebo. gazebo_closed_loop.py runs it."""

from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from mpinets_ros import Pose
from mpinets_ros.formats.config import read_config
from mpinets_ros.ros.gazebo import BRIDGE, gazebo_command, gazebo_environment, gazebo_graph
from mpinets_ros.ros.isolation import Isolation
from mpinets_ros.ros.share import shipped

WORLD = ElementTree.parse(shipped("tabletop.sdf"))


def test_the_camera_is_where_its_calibration_says(camera_pose):
    model, sensor = (
        Pose(*np.split(np.array(WORLD.findtext(path).split(), float), [3])).matrix
        for path in (".//model[@name='camera']/pose", ".//sensor/pose")
    )
    forward, left, up, origin = (model @ sensor).T
    np.testing.assert_allclose(np.c_[-left, -up, forward, origin], camera_pose.matrix, atol=1e-6)


def test_a_real_robots_config_meets_only_gazebo(monkeypatch):
    monkeypatch.setenv("GZ_PARTITION", "lab")
    assert read_config(shipped("gazebo.yaml")).policy.auto_execute
    with closing(Isolation()) as isolated:
        graph = gazebo_graph(read_config(shipped("mpinets.yaml")), isolated)
        environment, other = gazebo_environment(isolated), gazebo_environment(isolated)
    for confined in environment, graph.environment:
        assert confined.items() >= isolated.environment.items()
    assert environment["GZ_IP"] == "127.0.0.1"
    assert environment["GZ_PARTITION"] not in ("lab", other["GZ_PARTITION"])
    arm = WORLD.findtext(".//include/uri").removeprefix("model://")
    assert Path(environment["GZ_SIM_RESOURCE_PATH"].split(":")[0], arm).is_file()

    perception, policy = graph.nodes["perception"], graph.nodes["policy"]
    assert perception["use_sim_time"] and policy["use_sim_time"]
    read = {perception["depth_topic"], perception["camera_info_topic"], *policy["joint_topics"]}
    assert {entry.split("@")[0] for entry in BRIDGE if "[" in entry} == read | {"/clock"}
    assert [entry.split("@")[0] for entry in BRIDGE if "]" in entry] == [policy["controller_topic"]]
    named = {topic.text for topic in WORLD.iter("topic")} | {perception["camera_info_topic"]}
    assert named == read | {policy["controller_topic"]} and all("_sim" in name for name in named)


def test_a_missing_world_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no world file"):
        gazebo_command(tmp_path / "world.sdf", gui=False)
