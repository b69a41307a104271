"""Messages that are fetched when they are needed, not served as they come."""

from collections.abc import Iterator
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile


class _Unserved(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


def mailbox(node: Node, kind: Any, topic: str, qos: QoSProfile) -> Any:
    """A subscription that only `queued` reads. A 1 kHz topic then costs next to nothing."""
    return node.create_subscription(kind, topic, lambda _: None, qos, callback_group=_Unserved())


def queued(subscription: Any, raw: bool = False) -> Iterator[Any]:
    """Take the messages that have arrived and not been served, oldest first; `raw` as bytes."""
    with subscription.handle:
        while taken := subscription.handle.take_message(subscription.msg_type, raw):
            yield taken[0]
