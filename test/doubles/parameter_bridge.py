"""A stand-in for ros_gz_bridge's parameter_bridge, on the real gz-transport and rclpy.

It takes the same arguments, has the same QoS, and converts the same fields, for the types below.
"""

import importlib
import re
import sys

from gz.transport import Node  # first: it needs the newer C++ library that comes with it

# isort: split
import rclpy
from builtin_interfaces.msg import Time
from rclpy.utilities import remove_ros_args
from std_msgs.msg import Header

QUEUE = 10


def header(source):
    frames = [pair.value[0] for pair in source.header.data if pair.key == "frame_id"]
    stamp = Time(sec=source.header.stamp.sec, nanosec=source.header.stamp.nsec)
    return Header(stamp=stamp, frame_id="".join(frames).replace("::", "/"))


def clock(source, target):
    target.clock = Time(sec=source.sim.sec, nanosec=source.sim.nsec)


def joint_state(source, target):
    target.header, target.name = header(source), [joint.name for joint in source.joint]
    target.position = [joint.axis1.position for joint in source.joint]
    target.velocity = [joint.axis1.velocity for joint in source.joint]


def image(source, target):
    formats = source.DESCRIPTOR.fields_by_name["pixel_format_type"].enum_type.values_by_number
    target.encoding = {"R_FLOAT32": "32FC1"}[formats[source.pixel_format_type].name]
    target.header, target.width, target.height = header(source), source.width, source.height
    target.step = 4 * source.width
    target.data.frombytes(source.data)


def camera_info(source, target):
    target.header, target.width, target.height = header(source), source.width, source.height
    target.k = list(source.intrinsics.k)


def trajectory(source, target):
    stamp = source.header.stamp
    target.header.stamp.sec, target.header.stamp.nsec = stamp.sec, stamp.nanosec
    target.joint_names.extend(source.joint_names)
    for point in source.points:
        time = {"sec": point.time_from_start.sec, "nsec": point.time_from_start.nanosec}
        fields = {key: getattr(point, key) for key in ("positions", "velocities", "accelerations")}
        target.points.add(time_from_start=time, **fields)


PAIRS = {
    "rosgraph_msgs/msg/Clock[gz.msgs.Clock": ("clock", clock),
    "sensor_msgs/msg/JointState[gz.msgs.Model": ("model", joint_state),
    "sensor_msgs/msg/Image[gz.msgs.Image": ("image", image),
    "sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo": ("camera_info", camera_info),
    "trajectory_msgs/msg/JointTrajectory]gz.msgs.JointTrajectory": ("joint_trajectory", trajectory),
}


def bridge(argument, ros, gazebo):
    topic, types = argument.split("@")
    package, ros_name, way, gz_name = re.fullmatch(
        r"(\w+)/msg/(\w+)(.)gz\.msgs\.(\w+)", types
    ).groups()
    module, convert = PAIRS[types]
    ros_type = getattr(importlib.import_module(f"{package}.msg"), ros_name)
    gz_type = getattr(importlib.import_module(f"gz.msgs.{module}_pb2"), gz_name)

    def forward(source):
        convert(source, target := (ros_type if way == "[" else gz_type)())
        publisher.publish(target)

    if way == "[":
        publisher = ros.create_publisher(ros_type, topic, QUEUE)
        assert gazebo.subscribe(gz_type, topic, forward)
    else:
        publisher = gazebo.advertise(topic, gz_type)
        ros.create_subscription(ros_type, topic, forward, QUEUE)


if __name__ == "__main__":
    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"])
    nodes = rclpy.create_node("ros_gz_bridge"), Node()
    for argument in remove_ros_args(sys.argv)[1:]:
        bridge(argument, *nodes)
    rclpy.spin(nodes[0])
