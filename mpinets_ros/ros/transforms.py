"""Poses from TF. Nothing else needs tf2_ros, so the nodes start without it."""

from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.fault import Fault


class Transforms:
    """Listens from the moment it is made, whenever its node spins. No call blocks."""

    def __init__(self, node: Node) -> None:
        try:
            import tf2_ros
        except ModuleNotFoundError:
            self._buffer = None
        else:
            self._buffer, self._error = tf2_ros.Buffer(), tf2_ros.TransformException
            self._listener = tf2_ros.TransformListener(self._buffer, node)

    def pose(self, parent: str, child: str, stamp: float | None = None) -> Pose:
        """`child` in `parent`, at `stamp` or else the latest. Raises Fault if TF cannot tell."""
        return self._lookup(parent, child, stamp or 0.0)[0]

    def fixed(self, parent: str, child: str) -> Pose:
        """As `pose`, for frames that only static transforms lie between."""
        pose, stamp = self._lookup(parent, child, 0.0)
        if stamp.sec or stamp.nanosec:  # TF stamps the latest of a static chain with zero
            raise Fault(
                "no_transform",
                f"Not all that lies between '{parent}' and '{child}' is static in TF.",
            )
        return pose

    def _lookup(self, parent: str, child: str, stamp: float) -> tuple[Pose, Any]:
        failure = f"TF cannot place '{child}' in '{parent}'"
        if self._buffer is None:
            raise Fault("no_transform", f"{failure}: tf2_ros is not installed.")
        try:
            found = self._buffer.lookup_transform(parent, child, Time(seconds=stamp))
            p, q = found.transform.translation, found.transform.rotation
            return Pose((p.x, p.y, p.z), (q.x, q.y, q.z, q.w)), found.header.stamp
        except (self._error, ValueError) as error:
            raise Fault("no_transform", f"{failure}: {str(error).rstrip('. ')}.") from None
