"""One camera's topics, and where it is mounted."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from mpinets_ros.formats.calibration import Mount, read_calibration
from mpinets_ros.formats.settings.perception import FROM_TF, CameraSettings
from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.depth import Frame
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.mount import locate
from mpinets_ros.ros import clouds
from mpinets_ros.ros.node import NEWEST, NEWEST_OF_ANY
from mpinets_ros.ros.transforms import Transforms


class Camera:
    """Call `subscribe` now and then: frames come only once it has found their publisher."""

    def __init__(
        self,
        node: Node,
        settings: CameraSettings,
        robot: RobotSettings,
        on_frame: Callable[[Any], None],
    ) -> None:
        self._node, self._settings, self._robot, self._on_frame = node, settings, robot, on_frame
        path = settings.calibration
        self._file = None if path == FROM_TF else read_calibration(path, robot.base_frame)
        self._mount: Mount | None = None
        self._transforms: Transforms | None = None
        self._info: CameraInfo | None = None
        self._subscription: Any = None
        if not settings.points_topic:
            topic = settings.camera_info_topic
            node.create_subscription(CameraInfo, topic, self._on_info, NEWEST_OF_ANY)

    def subscribe(self) -> None:
        """Reliably, if the camera offers that: best effort drops most large messages."""
        node, topic, old = self._node, self._settings.topic, self._subscription
        publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
        offers = {publisher.qos_profile.reliability for publisher in publishers}
        qos = NEWEST_OF_ANY if ReliabilityPolicy.BEST_EFFORT in offers else NEWEST
        if offers and (old is None or old.qos_profile.reliability != qos.reliability):
            if old is not None:
                node.destroy_subscription(old)
            kind = PointCloud2 if self._settings.points_topic else Image
            self._subscription = node.create_subscription(kind, topic, self._on_frame, qos)

    def _on_info(self, message: CameraInfo) -> None:
        self._info = message

    def _lookup(self, parent: str, child: str) -> Pose:
        self._transforms = self._transforms or Transforms(self._node)  # listening to TF takes time
        return self._transforms.fixed(parent, child)

    def read(self, message: Image | PointCloud2) -> tuple[Frame, Mount]:
        """Raises Fault for a frame that cannot be read or placed."""
        frame = message.header.frame_id
        if self._mount is None or self._mount.camera_frame != frame:
            self._mount = locate(self._file, frame, self._robot.prefix, self._lookup)
        try:
            if isinstance(message, PointCloud2):
                return clouds.read_fields(message), self._mount
            if self._info is None:
                topic = self._settings.camera_info_topic
                raise Fault("no_camera", f"Nothing has arrived on {topic}.")
            return clouds.read_depth(message, self._info, self._settings.depth_scale), self._mount
        except ValueError as error:
            raise Fault("bad_frame", f"Cannot read {self._settings.topic}: {error}.") from None
