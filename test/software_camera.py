"""RealSense cameras made of the real SDK's software device."""

import numpy as np
import pyrealsense2 as rs
from scipy.spatial.transform import Rotation

D435 = [(1280, 720, 30), (848, 480, 90), (848, 480, 30), (640, 480, 30), (848, 100, 300)]
COLOR_FROM_DEPTH = np.eye(4)
COLOR_FROM_DEPTH[:3] = np.c_[
    Rotation.from_rotvec([0.01, -0.02, 0.03]).as_matrix(), [0.015, 1e-3, 0]
]


def _stream(kind, layout, size, uid, width, height, fps):
    lens, stream = rs.intrinsics(), rs.video_stream()
    lens.width, lens.height, lens.ppx, lens.ppy = width, height, width / 2 + 1, height / 2 - 2
    lens.fx, lens.fy = width, width + 1
    stream.type, stream.fmt, stream.bpp, stream.uid, stream.index = kind, layout, size, uid, 0
    stream.width, stream.height, stream.fps, stream.intrinsics = width, height, fps, lens
    return stream


class SoftwareCamera:
    def __init__(self, name="D435", serial="123456789012", unit=0.001, modes=((64, 48, 30),)):
        self.device, self.unit, self.frames = rs.software_device(), unit, 0
        known = self.device.supports(rs.camera_info.name)
        describe = self.device.update_info if known else self.device.register_info
        describe(rs.camera_info.name, f"Intel RealSense {name}")
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.sensor = self.device.add_sensor("Depth")
        self.sensor.add_read_only_option(rs.option.depth_units, unit)
        self.profiles = [
            self.sensor.add_video_stream(_stream(rs.stream.depth, rs.format.z16, 2, 1, *mode), True)
            for mode in modes
        ]
        self._rgb = self.device.add_sensor("RGB")
        color = self._rgb.add_video_stream(
            _stream(rs.stream.color, rs.format.rgb8, 3, 2, 64, 48, 30)
        )
        offset = rs.extrinsics()
        offset.rotation = COLOR_FROM_DEPTH[:3, :3].ravel("F").tolist()
        offset.translation = COLOR_FROM_DEPTH[:3, 3].tolist()
        for profile in self.profiles:
            profile.register_extrinsics_to(color, offset)

    def capture(self, metres, seconds, domain=rs.timestamp_domain.hardware_clock):
        """One frame of the first mode. It is lost unless the sensor is streaming."""
        frame, profile = rs.software_video_frame(), self.profiles[0].as_video_stream_profile()
        units = np.broadcast_to(np.rint(metres / self.unit), (profile.height(), profile.width()))
        self.frames += 1
        frame.bpp, frame.stride, frame.profile = 2, 2 * profile.width(), profile
        frame.pixels = np.ascontiguousarray(units, np.uint16)
        frame.timestamp, frame.domain, frame.frame_number = 1000 * seconds, domain, self.frames
        self.sensor.on_video_frame(frame)

    def record(self, path, metres, count):
        """Have the SDK write a recording: a .db3, or a .bag before version 2.58."""
        recorder = rs.recorder(str(path), self.device)
        sensor = recorder.query_sensors()[0]
        queue = rs.frame_queue(1)
        sensor.open(self.profiles[0])
        sensor.start(queue)
        for i in range(count):
            self.capture(metres, 5 + i / 30)
            queue.wait_for_frame()
        sensor.stop()
        sensor.close()
        return path


RECORDING = "camera.db3" if hasattr(rs.context, "convert_bag_to_db3") else "camera.bag"
