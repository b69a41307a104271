"""A blocking client of the policy node."""

import time
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from mpinets_ros.compiled import Array
from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.ros import messages
from mpinets_ros.ros.node import EVERY, HISTORY
from mpinets_ros.ros.status import OUTCOMES, State, Status

PATIENCE = 120.0  # seconds of wall time for anything but the first start
FIRST_START = 900.0  # everything is compiled then


class Client:
    """`node` is in the policy node's namespace. It is spun only while a call waits."""

    def __init__(self, node: Node, robot: RobotSettings) -> None:
        self.node, self.robot = node, robot
        self.statuses: list[Status] = []
        self.on_spin: list[Callable[[], None]] = []
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._poses = node.create_publisher(PoseStamped, "goal", EVERY)
        self._joints = node.create_publisher(JointState, "joint_goal", EVERY)
        self._services: dict[str, Any] = {}
        node.create_subscription(
            DiagnosticStatus,
            "status",
            lambda m: self.statuses.append(messages.read_status(m)),
            HISTORY,
        )

    def wait(self, done: Callable[[], Any], what: str, timeout: float = PATIENCE) -> Any:
        """Spin until `done()` is truthy, and return that."""
        deadline = time.monotonic() + timeout
        while not (result := done()):
            if time.monotonic() > deadline:
                last = self.statuses[-1].message if self.statuses else "none"
                raise TimeoutError(f"Waited {timeout:g} s for {what}. The last status: {last}")
            self._executor.spin_once(timeout_sec=0.05)
            for callback in self.on_spin:
                callback()
        return result

    def wait_until_ready(self) -> None:
        statuses = self.statuses
        self.wait(lambda: statuses and statuses[-1].state != State.STARTING, "a start", FIRST_START)
        self.wait(lambda: statuses[-1].state == State.READY, "the nodes to be ready")

    def publish(self, publisher: Any, message: Any, subscribers: int = 1) -> None:
        """A message sent before its subscribers are matched would be lost."""
        topic = publisher.topic_name
        self.wait(lambda: publisher.get_subscription_count() >= subscribers, f"a reader of {topic}")
        publisher.publish(message)

    def send(self, target: Pose | Array) -> str:
        """Send a goal, and return its id."""
        stamped = messages.header(time.time(), self.robot.base_frame)
        if isinstance(target, Pose):
            publisher, goal = self._poses, messages.pose_message(target, stamped)
        else:
            names, positions = self.robot.joint_names, [float(x) for x in target]
            publisher, goal = (
                self._joints,
                JointState(header=stamped, name=names, position=positions),
            )
        self.publish(publisher, goal, subscribers=2)  # perception and policy
        return messages.goal_id(goal)

    def reached(self, goal_id: str, *states: State) -> Status:
        """Wait until the goal has been in one of `states`, or has ended."""

        def find() -> Status | None:
            own = (status for status in self.statuses if status.goal_id == goal_id)
            return next((status for status in own if status.state in states + OUTCOMES), None)

        return self.wait(find, "the goal")

    def _call(self, kind: Any, name: str, request: Any) -> Any:
        if name not in self._services:
            self._services[name] = self.node.create_client(kind, name)
        self.wait(self._services[name].service_is_ready, f"the service {name}")
        future = self._services[name].call_async(request)
        return self.wait(future.result, f"an answer from {name}")

    def trigger(self, name: str) -> Trigger.Response:
        """Call `execute` or `stop`."""
        return self._call(Trigger, name, Trigger.Request())

    def configure(self, node: str, **values: Any) -> None:
        """Set parameters of a node: all of them, or none and raise ValueError."""
        parameters = [Parameter(key, value=x).to_parameter_msg() for key, x in values.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        answer = self._call(SetParametersAtomically, f"{node}/set_parameters_atomically", request)
        if not answer.result.successful:
            raise ValueError(answer.result.reason)

    def close(self) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
