"""The shapes declared on the `objects` topic."""

from visualization_msgs.msg import Marker, MarkerArray

from mpinets_ros.compiled import Array
from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.geometry.shapes import box, cylinder
from mpinets_ros.perception.fault import Fault
from mpinets_ros.ros.messages import read_pose

LARGEST = 5.0  # metres a side


def _shape(marker: Marker, robot: RobotSettings) -> Array:
    frame, size = marker.header.frame_id, (marker.scale.x, marker.scale.y, marker.scale.z)
    if frame in [robot.prefix + name for name in ("hand", "hand_tcp", "link8")]:
        raise ValueError("carried objects are not supported")
    if frame != robot.base_frame:
        raise ValueError(f"its frame must be '{robot.base_frame}', not '{frame}'")
    if marker.action != Marker.ADD:
        raise ValueError(f"its action must be ADD, DELETE or DELETEALL, not {marker.action}")
    if not all(0 < side <= LARGEST for side in size):
        raise ValueError(f"its scale must be above 0 and at most {LARGEST:g} metres, not {size}")
    pose = read_pose(marker.pose)
    if marker.type == Marker.CUBE:
        return box(pose.position, size, pose.quaternion_xyzw)
    if marker.type == Marker.CYLINDER:
        return cylinder(pose.position, max(size[:2]) / 2, size[2], pose.quaternion_xyzw)
    raise ValueError(f"its type must be CUBE or CYLINDER, not {marker.type}")


class Objects:
    """A refused shape is a fault until it is deleted or mended: its sender counts on it."""

    def __init__(self, robot: RobotSettings) -> None:
        self._robot = robot
        self._entries: dict[tuple[str, int], Array | Fault] = {}

    def apply(self, message: MarkerArray) -> None:
        for marker in message.markers:
            key = marker.ns, marker.id
            if marker.action == Marker.DELETEALL:
                self._entries.clear()
            elif marker.action == Marker.DELETE:
                self._entries.pop(key, None)
            else:
                try:
                    self._entries[key] = _shape(marker, self._robot)
                except ValueError as error:
                    self._entries[key] = Fault(
                        "object_refused",
                        f"Object {marker.id} of '{marker.ns}' is refused: {error}. "
                        "The arm will not move until it is deleted or replaced.",
                    )

    @property
    def shapes(self) -> list[Array]:
        return [entry for entry in self._entries.values() if not isinstance(entry, Fault)]

    @property
    def fault(self) -> Fault | None:
        return next((entry for entry in self._entries.values() if isinstance(entry, Fault)), None)
