"""Stands in for the drivers and the clock: it shows the nodes a frame, and waits for them."""

import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState, PointCloud2
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory

from mpinets_ros.perception.joints import ArmState
from mpinets_ros.ros import isolation
from mpinets_ros.ros.clouds import read_observation
from mpinets_ros.ros.link import FIRST_START, Link
from mpinets_ros.ros.messages import header, read_status, seconds
from mpinets_ros.ros.node import LATCHED, NEWEST
from mpinets_ros.ros.replay.camera import RecordedCamera
from mpinets_ros.ros.status import STARTING, State, Status

PERIOD = 1 / 30  # seconds between repeats of a frame
RESEND, ATTEMPTS = 3.0, 100  # seconds of wall time until a frame counts as lost, and how often
# Each frame is sent with its camera info and its joint state, so these mean that one was lost.
_LOST = "no_camera", "no_joint_states", "clock_skew"


class Player:
    def __init__(self, client: Link, camera: RecordedCamera) -> None:
        self._client, self._camera, node = client, camera, client.node
        self._time, self._answered, self._health = 1.0, -math.inf, STARTING
        self._cloud: PointCloud2 | None = None
        self._shown: tuple[Any, ArmState] | None = None
        cloud, depth = (PointCloud2, isolation.POINTS_TOPIC), (Image, isolation.DEPTH_TOPIC)
        self._frames = node.create_publisher(*(cloud if camera.is_cloud else depth), NEWEST)
        self._clock = node.create_publisher(Clock, "/clock", NEWEST)
        self._joints = node.create_publisher(JointState, isolation.JOINT_TOPIC, NEWEST)
        self._info = node.create_publisher(CameraInfo, isolation.CAMERA_INFO_TOPIC, NEWEST)
        # The policy node plans only while a controller listens. Nothing is ever executed.
        node.create_subscription(
            JointTrajectory, isolation.CONTROLLER_TOPIC, lambda _: None, NEWEST
        )
        node.create_subscription(DiagnosticStatus, "perception_status", self._on_health, LATCHED)
        node.create_subscription(PointCloud2, "cloud", self._on_cloud, NEWEST)
        node.create_subscription(Header, "heartbeat", self._on_heartbeat, NEWEST)
        client.wait(self._heard, "the nodes to start", FIRST_START)

    def _heard(self) -> bool:
        started = any(status.state is not State.STARTING for status in self._client.statuses)
        return started and self._frames.get_subscription_count() > 0

    def _on_health(self, message: DiagnosticStatus) -> None:
        self._health = read_status(message)

    def _on_cloud(self, message: PointCloud2) -> None:
        self._cloud = message

    def _on_heartbeat(self, message: Header) -> None:
        self._answered = seconds(message.stamp)

    @property
    def scene_points(self) -> int:
        base = self._client.robot.base_frame
        return len(read_observation(self._cloud, base).scene) if self._cloud else 0

    @property
    def has_shown(self) -> bool:
        return self._shown is not None

    def show(self, frame: Image | PointCloud2, arm: ArmState, elapsed: float) -> Status | None:
        """`elapsed`: seconds since the frame before. Returns perception's fault, if it has one."""
        self._shown = frame, arm
        for _ in range(ATTEMPTS):
            self._send(frame, arm, elapsed if elapsed > 1e-3 else PERIOD)
            answered, elapsed = self._await(), PERIOD
            if self._health.state is State.NOT_READY and self._health.reason not in _LOST:
                return self._health
            if answered:
                return None
            time.sleep(0.05)
        raise TimeoutError(f"The nodes do not answer to frames. {self._health.message}")

    def repeat(self, arm: ArmState | None = None) -> None:
        """Show the last frame again, with the arm where it was or where it is said to be."""
        assert self._shown
        self.show(self._shown[0], arm or self._shown[1], PERIOD)

    def _send(self, frame: Image | PointCloud2, arm: ArmState, elapsed: float) -> None:
        self._time += elapsed
        frame.header, robot = header(self._time, self._camera.frame), self._client.robot
        self._clock.publish(Clock(clock=frame.header.stamp))
        names, positions = robot.joint_names + robot.finger_names, [*arm.q, arm.finger, arm.finger]
        self._joints.publish(JointState(header=frame.header, name=names, position=positions))
        if info := self._camera.info:
            info.header = frame.header
            self._info.publish(info)
        self._frames.publish(frame)

    def _await(self) -> bool:
        """Whether the frame went through both nodes."""
        deadline = time.monotonic() + RESEND

        def answered() -> bool:
            return self._answered > self._time - 1e-6

        def over() -> bool:
            faulty = self._health.state is State.NOT_READY
            return answered() or faulty or time.monotonic() > deadline

        if self._health.state is State.NOT_READY:
            # A fault that lasts is not announced again. The node serves its callbacks in turn,
            # so after two answers it has dealt with the frame.
            for _ in range(2):
                self._client.configure("perception")
        self._client.wait(over, "the nodes")
        return answered()
