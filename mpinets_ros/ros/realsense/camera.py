"""An open depth stream. The SDK raises RuntimeError for whatever goes wrong."""

import time
from contextlib import suppress
from typing import Any

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.perception.depth import Intrinsics
from mpinets_ros.ros.realsense.choice import choose_profile, label, mode, sdk
from mpinets_ros.ros.realsense.frames import extrinsic
from mpinets_ros.ros.realsense.stamps import FrameAges


def _color_from_depth(device: Any, depth: Any) -> Array | None:
    for sensor in device.query_sensors():
        for profile in sensor.get_stream_profiles():
            if profile.stream_type() == sdk().stream.color:
                found = depth.get_extrinsics_to(profile)
                return extrinsic(found.rotation, found.translation)
    return None


class Camera:
    """It uses the sensor itself: the SDK's pipeline blocks while it tries to reconnect."""

    def __init__(self, device: Any, wanted_profile: str) -> None:
        self._device, self._sensor = device, device.first_depth_sensor()
        profile = choose_profile(self._sensor, wanted_profile)
        self.description = f"{label(device)} at {mode(profile)}"
        lens = profile.get_intrinsics()
        self.intrinsics = Intrinsics(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy)
        self.color_from_depth = _color_from_depth(device, profile)
        self._millimetres = np.float32(1000 * self._sensor.get_depth_scale())
        self._ages, self._newest = FrameAges(), sdk().frame_queue(1)
        self._sensor.open(profile)
        try:
            self._sensor.start(self._newest)
        except RuntimeError:
            self.close()
            raise

    def read(self, timeout: float) -> tuple[float, Array] | None:
        """The newest frame's system time of capture, and its uint16 millimetres."""
        arrived, frame = self._newest.try_wait_for_frame(round(1000 * timeout))
        if not arrived:
            return None
        on_host_clock = frame.frame_timestamp_domain != sdk().timestamp_domain.hardware_clock
        now = time.time()
        captured = now - self._ages.age(frame.timestamp / 1000, on_host_clock, now)
        depth = np.asarray(frame.get_data()) * self._millimetres
        return captured, np.minimum(np.rint(depth), 65535).astype(np.uint16)

    def close(self) -> None:
        for step in self._sensor.stop, self._sensor.close:
            with suppress(RuntimeError):  # it has been unplugged
                step()
