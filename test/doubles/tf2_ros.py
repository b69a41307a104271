"""A double of tf2_ros, after the behaviour of geometry2's Humble source.

There is no tf2_msgs to send, so each transform travels alone, as a TransformStamped.
"""

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from scipy.spatial.transform import Rotation, Slerp

_STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class TransformException(Exception):
    pass


class LookupException(TransformException):
    pass


class ConnectivityException(TransformException):
    pass


class ExtrapolationException(TransformException):
    pass


class InvalidArgumentException(TransformException):
    pass


def stamped(parent, child, position, quaternion_xyzw=(0, 0, 0, 1), stamp=0.0):
    """For tests; not a part of tf2_ros."""
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.header.stamp = parent, Time(seconds=stamp).to_msg()
    p, q = message.transform.translation, message.transform.rotation
    p.x, p.y, p.z = map(float, position)
    q.x, q.y, q.z, q.w = map(float, quaternion_xyzw)
    return message


class Buffer:
    def __init__(self):
        self._parents, self._samples = {}, {}  # by child; a static one's sample is under None

    def set_transform(self, transform, authority):
        self._store(transform, Time.from_msg(transform.header.stamp).nanoseconds / 1e9)

    def set_transform_static(self, transform, authority):
        self._store(transform, None)

    def _store(self, message, stamp):
        p, q = message.transform.translation, message.transform.rotation
        self._parents[message.child_frame_id] = message.header.frame_id
        samples = self._samples.setdefault(message.child_frame_id, {})
        samples[stamp] = p.x, p.y, p.z, q.x, q.y, q.z, q.w

    def _ancestors(self, frame):
        if not frame or frame.startswith("/"):
            raise InvalidArgumentException(f'"{frame}" is no valid frame id')
        if frame not in (*self._parents, *self._parents.values()):
            raise LookupException(f'"{frame}" does not exist. ')
        return [frame] + (self._ancestors(self._parents[frame]) if frame in self._parents else [])

    def _edge(self, child, stamp):
        samples, matrix = self._samples[child], np.eye(4)
        row = samples.get(None) or samples.get(stamp)
        if row is None:
            times = sorted(samples)
            if not times[0] < stamp < times[-1]:
                raise ExtrapolationException(f"{stamp} would require extrapolation")
            rows = np.array([samples[time] for time in times])
            turn = Slerp(times, Rotation.from_quat(rows[:, 3:]))(stamp)
            row = [*(np.interp(stamp, times, axis) for axis in rows.T[:3]), *turn.as_quat()]
        matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(row[3:]).as_matrix(), row[:3]
        return matrix

    def lookup_transform(self, target_frame, source_frame, time):
        up, down = self._ancestors(source_frame), self._ancestors(target_frame)
        if up[-1] != down[-1]:
            raise ConnectivityException("the frames are not part of the same tree")
        up, down = [f for f in up if f not in down], [f for f in down if f not in up]
        newest = [max(self._samples[f]) for f in up + down if None not in self._samples[f]]
        stamp, matrix = time.nanoseconds / 1e9 or min(newest, default=0.0), np.eye(4)
        for frame in up:
            matrix = self._edge(frame, stamp) @ matrix
        for frame in reversed(down):
            matrix = np.linalg.inv(self._edge(frame, stamp)) @ matrix
        quaternion = Rotation.from_matrix(matrix[:3, :3]).as_quat()
        return stamped(target_frame, source_frame, matrix[:3, 3], quaternion, stamp)


class TransformListener:
    def __init__(self, buffer, node):
        subscribe, kind = node.create_subscription, TransformStamped
        subscribe(kind, "/tf", lambda message: buffer.set_transform(message, ""), 100)
        subscribe(kind, "/tf_static", lambda m: buffer.set_transform_static(m, ""), _STATIC)


class TransformBroadcaster:
    _TOPIC, _QOS = "/tf", 100

    def __init__(self, node):
        self.pub_tf = node.create_publisher(TransformStamped, self._TOPIC, self._QOS)

    def sendTransform(self, transform):
        for message in transform if isinstance(transform, list) else [transform]:
            self.pub_tf.publish(message)


class StaticTransformBroadcaster(TransformBroadcaster):
    _TOPIC, _QOS = "/tf_static", _STATIC
