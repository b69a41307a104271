"""A recorded point cloud, to stand in for the simulated camera."""

from pathlib import Path

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import PointCloud2, PointField


def first_cloud(path: Path | str) -> PointCloud2:
    """The first PointCloud2 of a ROS 1 or ROS 2 bag, with its layout and frame as recorded."""
    try:
        with AnyReader([Path(path)], default_typestore=get_typestore(Stores.LATEST)) as bag:
            for connection, _, data in bag.messages():
                if connection.msgtype == "sensor_msgs/msg/PointCloud2":
                    return _as_message(bag.deserialize(data, connection.msgtype))
    except (AnyReaderError, OSError) as error:
        raise ValueError(f"cannot read the bag {path}: {error}") from None
    raise ValueError(f"the bag {path} holds no PointCloud2")


def _as_message(recorded: PointCloud2) -> PointCloud2:
    layout = "height", "width", "is_bigendian", "point_step", "row_step", "is_dense"
    cloud = PointCloud2(**{name: getattr(recorded, name) for name in layout})
    cloud.header.frame_id = recorded.header.frame_id.lstrip("/")  # ROS 1 allowed a leading slash
    cloud.fields = [
        PointField(name=f.name, offset=f.offset, datatype=f.datatype, count=f.count)
        for f in recorded.fields
    ]
    cloud.data.frombytes(recorded.data.tobytes())
    return cloud
