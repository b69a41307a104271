"""The graph for a real arm, on the wall clock, with stand-ins for its drivers on loopback."""

import time
from contextlib import ExitStack, closing

import numpy as np
from sensor_msgs.msg import CameraInfo, Image, JointState
from trajectory_msgs.msg import JointTrajectory

from mpinets_ros.formats.config import read_config
from mpinets_ros.perception.depth import Intrinsics
from mpinets_ros.robot.limits import READY
from mpinets_ros.ros.clouds import image_message, info_message
from mpinets_ros.ros.graph import Graph, robot_graph
from mpinets_ros.ros.isolation import Isolation
from mpinets_ros.ros.messages import header, seconds
from mpinets_ros.ros.node import EVERY, NEWEST_OF_ANY
from mpinets_ros.ros.share import shipped
from mpinets_ros.ros.simulation import start
from mpinets_ros.ros.status import State

FROM_ABOVE = """format_version: 1
parent_frame: fer_link0
camera_frame: optical
position: [0.7, 0, 1]
quaternion_xyzw: [1, 0, 0, 0]
"""


class Drivers:
    """A best-effort camera over a table, an arm that never moves, and a gripper of its own."""

    def __init__(self, node, config):
        self.frame, self.commands, self._robot = "colour", [], config.robot
        topics = [
            *config.robot.joint_topics,
            config.perception.camera_info_topic,
            config.perception.depth_topic,
        ]
        kinds = JointState, JointState, CameraInfo, Image
        self._publishers = [
            node.create_publisher(*pair, NEWEST_OF_ANY) for pair in zip(kinds, topics)
        ]
        node.create_subscription(
            JointTrajectory, config.policy.controller_topic, self.commands.append, EVERY
        )
        node.create_timer(0.02, self._publish)

    def _publish(self):
        stamped = header(time.time(), self.frame)
        messages = [
            JointState(
                header=stamped, name=self._robot.joint_names[::-1], position=READY[::-1].tolist()
            ),
            JointState(header=stamped, name=self._robot.finger_names, position=[0.04, 0.04]),
            info_message(Intrinsics(80, 60, 160, 160, 39.5, 29.5), stamped),
            image_message(np.full((60, 80), 1000), stamped),
        ]
        for publisher, message in zip(self._publishers, messages):
            publisher.publish(message)


def test_the_default_graph_commands_the_controller_only_after_execute(tmp_path):
    (tmp_path / "camera.yaml").write_text(FROM_ABOVE)
    patient = {"max_cloud_age": 2, "max_joint_age": 1, "sensor_timeout": 60, "wait_timeout": 60}
    config = read_config(shipped("mpinets.yaml")).changed(
        robot={"prefix": "fer_"},
        perception={"calibration": str(tmp_path / "camera.yaml")},
        policy=patient | {"command_delay": 0.5, "planning_time": 30},  # for a loaded machine
    )
    with ExitStack() as stack:
        nodes, environment = robot_graph(config)
        confined = environment | stack.enter_context(closing(Isolation())).environment
        _, client = start(Graph(nodes, confined), config.robot, stack)
        drivers = Drivers(client.node, config)
        reasons = lambda: [status.reason for status in client.statuses]  # noqa: E731
        client.wait(lambda: "wrong_camera_frame" in reasons(), "the wrong frame's refusal", 900)
        drivers.frame = "optical"
        client.wait_until_ready()

        goal = client.send(READY + 0.3)
        assert client.reached(goal, State.PLANNED).state is State.PLANNED
        assert drivers.commands == []
        client.wait(lambda: client.trigger("execute").success, "execute")
        assert client.reached(goal)[:2] == (State.FAILED, "tracking_error")
        first = client.wait(lambda: drivers.commands, "a command")[0]
        assert first.joint_names == [f"fer_joint{j}" for j in range(1, 8)]
        assert abs(seconds(first.header.stamp) - time.time()) < 120
        np.testing.assert_allclose(first.points[0].positions, READY)
        assert not any(first.points[-1].velocities)
