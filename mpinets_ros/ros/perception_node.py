"""The perception node: depth and joint states in, the labelled cloud out."""

from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, JointState, PointCloud2
from visualization_msgs.msg import MarkerArray

from mpinets_ros.compiled import Array
from mpinets_ros.formats.calibration import read_calibration
from mpinets_ros.formats.settings.perception import PerceptionSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.frames import FrameQueue
from mpinets_ros.perception.joints import JointHistory
from mpinets_ros.perception.pipeline import Perception, warm_up
from mpinets_ros.robot.kinematics import tcp_pose
from mpinets_ros.ros import clouds
from mpinets_ros.ros.messages import read_goal, seconds
from mpinets_ros.ros.node import EVERY, LATCHED, NEWEST, NEWEST_OF_ANY, SettingsNode, run
from mpinets_ros.ros.objects import Objects
from mpinets_ros.ros.status import READY, STARTING, State, Status


class PerceptionNode(SettingsNode[PerceptionSettings]):
    def __init__(self) -> None:
        super().__init__("perception", PerceptionSettings)
        calibration = read_calibration(self.settings.calibration, self.robot.base_frame)
        self._camera, self._camera_frame = calibration.pose, calibration.camera_frame
        self._topic = self.settings.points_topic or self.settings.depth_topic
        self._publish_status = self.status_publisher("perception_status", LATCHED)
        self._publish_status(STARTING)
        self._status = STARTING
        warm_up()

        self._perception, self._objects = Perception(self.settings), Objects(self.robot)
        self._joints = JointHistory(self.robot)
        self._frames = FrameQueue[Any](self._joints)
        self._info: CameraInfo | None = None
        self._subscription: Any = None
        self._cloud = self.create_publisher(PointCloud2, "cloud", NEWEST)
        self.subscribe_to_joints(self._on_joints)
        self.create_subscription(MarkerArray, "objects", self._on_objects, EVERY)
        self.create_subscription(PoseStamped, "goal", self._on_goal, EVERY)
        self.create_subscription(JointState, "joint_goal", self._on_goal, EVERY)
        if not self.settings.points_topic:
            topic = self.settings.camera_info_topic
            self.create_subscription(CameraInfo, topic, self._on_info, NEWEST_OF_ANY)
        self._report(Fault("no_camera", f"Nothing has arrived on {self._topic}."))
        self.wall_timer(0.5, self._match_camera)

    def _match_camera(self) -> None:
        """Subscribe reliably if the camera offers that: best effort drops most large messages."""
        publishers = self.get_publishers_info_by_topic(self.resolve_topic_name(self._topic))
        offers = {publisher.qos_profile.reliability for publisher in publishers}
        qos = NEWEST_OF_ANY if ReliabilityPolicy.BEST_EFFORT in offers else NEWEST
        old = self._subscription
        if offers and (old is None or old.qos_profile.reliability != qos.reliability):
            if old is not None:
                self.destroy_subscription(old)
            kind = PointCloud2 if self.settings.points_topic else Image
            self._subscription = self.create_subscription(kind, self._topic, self._on_frame, qos)

    def _on_info(self, message: CameraInfo) -> None:
        self._info = message

    def _on_objects(self, message: MarkerArray) -> None:
        self._objects.apply(message)
        self._perception.set_objects(self._objects.shapes)
        if self._objects.fault:
            self._report(self._objects.fault)

    def _on_goal(self, message: PoseStamped | JointState) -> None:
        try:
            target = read_goal(message, self.robot)
            self._perception.target = target if isinstance(target, Pose) else tcp_pose(target)
        except ValueError:  # the policy node says why
            self._perception.target = None

    def _on_joints(self, message: JointState) -> None:
        self._joints.add(seconds(message.header.stamp), message.name, message.position)
        self._process()

    def _on_frame(self, message: Image | PointCloud2) -> None:
        self._frames.add(seconds(message.header.stamp), message)
        self._process()

    def _process(self) -> None:
        try:
            if (ready := self._frames.pop()) is None:
                return
            stamp, frame, arm = ready
            observation = self._perception.observe(stamp, self._points(frame), self._camera, *arm)
        except Fault as fault:
            self._report(fault)
        else:
            self._report(self._objects.fault)
            self._cloud.publish(clouds.observation_message(observation, self.robot.base_frame))

    def _points(self, frame: Image | PointCloud2) -> Array:
        if frame.header.frame_id != self._camera_frame:
            raise Fault(
                "wrong_camera_frame",
                f"{self._topic} is in the frame '{frame.header.frame_id}', "
                f"but the calibration is for '{self._camera_frame}'.",
            )
        try:
            if isinstance(frame, PointCloud2):
                return clouds.read_fields(frame)
            if self._info is None:
                raise Fault(
                    "no_camera", f"Nothing has arrived on {self.settings.camera_info_topic}."
                )
            return clouds.read_image(frame, self._info, self.settings.depth_scale)
        except ValueError as error:
            raise Fault("bad_frame", f"Cannot read {self._topic}: {error}.") from None

    def _report(self, fault: Fault | None) -> None:
        status = Status(State.NOT_READY, fault.reason, str(fault)) if fault else READY
        if status[:2] != self._status[:2]:
            self._status = status
            self._publish_status(status)


def main() -> None:
    run(PerceptionNode)


if __name__ == "__main__":
    main()
