"""Joint states, read when they are wanted. Waking for each, at 1 kHz, costs more than planning."""

from collections.abc import Callable, Sequence

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from mpinets_ros.ros.mailbox import mailbox, queued

PERIOD = 0.01  # seconds between reads, when nothing else asks for one
THINNING = 8  # one message in so many is decoded, the newest first
_RECENT = QoSProfile(depth=40, reliability=ReliabilityPolicy.BEST_EFFORT)


class JointReader:
    def __init__(
        self, node: Node, topics: Sequence[str], callback: Callable[[JointState], None]
    ) -> None:
        self._callback = callback
        self._subscriptions = [mailbox(node, JointState, topic, _RECENT) for topic in topics]

    def __call__(self) -> None:
        """Hand what has arrived to the callback."""
        for subscription in self._subscriptions:
            # By length, so that the fingers' rare messages are not lost among the arm's.
            kinds: dict[int, list[bytes]] = {}
            for message in queued(subscription, raw=True):
                kinds.setdefault(len(message), []).append(message)
            for messages in kinds.values():
                for message in messages[::-THINNING][::-1]:
                    self._callback(deserialize_message(message, JointState))
