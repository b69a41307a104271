"""The server's side of the interactive_markers protocol."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerFeedback,
    InteractiveMarkerPose,
    InteractiveMarkerUpdate,
)
from visualization_msgs.srv import GetInteractiveMarkers

_QUEUE = QoSProfile(depth=100)  # for feedback too: a click on stop must not be overwritten


class MarkerServer:
    def __init__(
        self, node: Node, namespace: str, on_feedback: Callable[[InteractiveMarkerFeedback], None]
    ) -> None:
        self._markers: dict[str, InteractiveMarker] = {}
        self._id, self._sequence = node.get_fully_qualified_name(), 0
        self._updates = node.create_publisher(
            InteractiveMarkerUpdate, f"{namespace}/update", _QUEUE
        )
        node.create_subscription(
            InteractiveMarkerFeedback, f"{namespace}/feedback", on_feedback, _QUEUE
        )
        node.create_service(
            GetInteractiveMarkers, f"{namespace}/get_interactive_markers", self._on_request
        )

    def insert(self, marker: InteractiveMarker) -> None:
        """Add or replace a marker. RViz rebuilds it, which would disturb a drag."""
        if marker != self._markers.get(marker.name):
            self._markers[marker.name] = marker
            self._publish(markers=[marker])

    def move(self, name: str, pose: Any) -> None:
        marker = self._markers[name]
        marker.pose = pose
        self._publish(poses=[InteractiveMarkerPose(header=marker.header, name=name, pose=pose)])

    def _publish(self, **changes: Any) -> None:
        self._sequence += 1  # at any other step, clients start over
        update = InteractiveMarkerUpdate(server_id=self._id, seq_num=self._sequence, **changes)
        update.type = InteractiveMarkerUpdate.UPDATE
        self._updates.publish(update)

    def _on_request(self, _: Any, response: Any) -> Any:
        response.sequence_number, response.markers = self._sequence, list(self._markers.values())
        return response
