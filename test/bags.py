"""Writes small bags of each format."""

import numpy as np
from rclpy.serialization import serialize_message
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from sensor_msgs.msg import JointState

from mpinets_ros.perception.depth import Intrinsics
from mpinets_ros.robot.limits import READY
from mpinets_ros.ros.clouds import image_message, info_message
from mpinets_ros.ros.messages import header

CAMERA, INFO, FRAME = "/kinect/depth/image", "/kinect/depth/camera_info", "kinect_optical"
LENS = Intrinsics(64, 48, 64, 65, 33, 22)
RAMP = np.linspace(0, 3, 48 * 64).reshape(48, 64).round(3)  # metres
_TF = "tf2_msgs/msg/TFMessage"
_ROS2, _ROS1 = get_typestore(Stores.ROS2_HUMBLE), get_typestore(Stores.ROS1_NOETIC)
_ROS1.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", _TF))


def depth():
    return image_message(np.rint(1000 * RAMP), header(1, FRAME))


def info(frame=FRAME):
    return info_message(LENS, header(1, frame))


def joints(prefix="panda_", arm=True, finger=None, stamp=1):
    state = {f"{prefix}joint{j + 1}": READY[j] for j in range(7 * arm)}
    state |= {f"{prefix}finger_joint1": finger} if finger else {}
    zeros = [0.0] * len(state)
    return JointState(
        header=header(stamp),
        name=list(state),
        position=list(state.values()),
        velocity=zeros,
        effort=zeros,
    )


def transforms(*edges):
    """A serialised TFMessage of parents, children and poses."""

    def make(name, *fields):
        return _ROS2.types[name.replace("/", "/msg/")](*fields)

    stamped = [
        make(
            "geometry_msgs/TransformStamped",
            make("std_msgs/Header", make("builtin_interfaces/Time", 1, 0), parent),
            child,
            make(
                "geometry_msgs/Transform",
                make("geometry_msgs/Vector3", *pose.position),
                make("geometry_msgs/Quaternion", *pose.quaternion_xyzw),
            ),
        )
        for parent, child, pose in edges
    ]
    return bytes(_ROS2.serialize_cdr(_ROS2.types[_TF](stamped), _TF))


def write(path, rows, alter=bytes):
    """`rows`: topics and messages, 10 ms apart. The path is named mcap, sqlite3, or *.bag."""
    old, connections = path.suffix == ".bag", {}
    storage = None if old else rosbag2.StoragePlugin[path.name.upper()]
    writer = (
        rosbag1.Writer(path) if old else rosbag2.Writer(path, version=8, storage_plugin=storage)
    )
    with writer:
        for i, (topic, message) in enumerate(rows):
            kind, data = _TF, message
            if not isinstance(message, bytes):
                kind = f"{message.__module__.partition('.')[0]}/msg/{type(message).__name__}"
                data = serialize_message(message)
            if topic not in connections:
                store = _ROS1 if old else _ROS2
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            data = _ROS2.cdr_to_ros1(data, kind) if old else data
            writer.write(connections[topic], 10**9 + i * 10**7, alter(data))
    return path
