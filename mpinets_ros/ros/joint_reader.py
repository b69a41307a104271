"""Joint states, read when they are wanted. Waking for each, at 1 kHz, costs more than planning."""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

PERIOD = 0.01  # seconds between reads, when nothing else asks for one
THINNING = 8  # one message in so many is decoded, the newest first
_RECENT = QoSProfile(depth=40, reliability=ReliabilityPolicy.BEST_EFFORT)


class _NeverRun(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class JointReader:
    def __init__(
        self, node: Node, topics: Sequence[str], callback: Callable[[JointState], None]
    ) -> None:
        self._callback, self._group = callback, _NeverRun()
        self._subscriptions = [
            node.create_subscription(
                JointState, topic, callback, _RECENT, callback_group=self._group, raw=True
            )
            for topic in topics
        ]

    def __call__(self) -> None:
        """Hand what has arrived to the callback."""
        for subscription in self._subscriptions:
            # By length, so that the fingers' rare messages are not lost among the arm's.
            kinds: dict[int, list[bytes]] = {}
            with subscription.handle:
                while taken := subscription.handle.take_message(JointState, True):
                    kinds.setdefault(len(taken[0]), []).append(taken[0])
            for messages in kinds.values():
                for message in messages[::-THINNING][::-1]:
                    self._callback(deserialize_message(message, JointState))
