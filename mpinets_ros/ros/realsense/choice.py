"""Which camera to open, with which profile; or what keeps it from being found."""

import math
from pathlib import Path
from typing import Any

from mpinets_ros.perception.fault import Fault

USB = Path("/sys/bus/usb/devices")
L515_IDS = "8086:0b64", "8086:0b3d"  # the second is of early units
L515_DROPPED_IN = (2, 55)
# The D400s' best mode. The nearest that an L515 has is 640x480, which is its best at close range.
WANTED_PIXELS, WANTED_RATE = 848 * 480, 30


def sdk() -> Any:
    try:
        from pyrealsense2 import pyrealsense2
    except ImportError as error:
        raise ValueError(
            f'cannot load the RealSense SDK ({error}): pip install "mpinets_ros[realsense]", or '
            '"mpinets_ros[l515]" for an L515. It needs libusb-1.0-0'
        ) from None
    return pyrealsense2


def serial_of(device: Any) -> str:
    return str(device.get_info(sdk().camera_info.serial_number))


def label(device: Any) -> str:
    return f"{device.get_info(sdk().camera_info.name)} {serial_of(device)}"


def _plugged_in() -> list[str]:
    """The vendor:product id of each RealSense that the kernel sees, SDK or no SDK."""
    found = []
    for product in USB.glob("*/product"):
        try:
            ids = [product.with_name(key).read_text().strip() for key in ("idVendor", "idProduct")]
            if "RealSense" in product.read_text(errors="replace"):
                found.append(":".join(ids))
        except OSError:  # unplugged just now
            continue
    return found


def choose_device(devices: list[Any], serial: str) -> Any:
    """The one with `serial`; without that, the only one. Raises Fault."""
    rs = sdk()
    cameras = [
        device
        for device in devices  # the SDK also lists webcams
        if any(sensor.is_depth_sensor() for sensor in device.query_sensors())
    ]
    for camera in cameras:
        if serial and serial_of(camera).lower() == serial.lower():
            return camera
    plugged, listed = _plugged_in(), ", ".join(map(label, cameras))
    others = f" The SDK finds {listed}." if cameras else ""
    version = tuple(map(int, rs.__version__.split(".")[:2]))
    if version >= L515_DROPPED_IN and any(ids in L515_IDS for ids in plugged):
        raise Fault(
            "sdk_too_new",
            f"An L515 is plugged in, but pyrealsense2 {rs.__version__} no longer supports it. It "
            f'needs 2.54.2: pip install "mpinets_ros[l515]", on Python 3.10 or 3.11.{others}',
        )
    if len(plugged) > len(cameras):
        raise Fault(
            "no_access",
            "A RealSense is plugged in that the SDK cannot open. Install librealsense's udev "
            f"rules, then plug it in again.{others}",
        )
    if serial or not cameras:
        which = f" with the serial {serial}" if serial else ""
        raise Fault("no_device", f"No RealSense{which} is plugged in.{others}")
    if len(cameras) > 1:
        raise Fault("several_devices", f"Set `serial` to choose a camera.{others}")
    return cameras[0]


def mode(profile: Any) -> str:
    return f"{profile.width()}x{profile.height()}x{profile.fps()}"


def choose_profile(sensor: Any, wanted: str) -> Any:
    """The depth profile of that mode; without one, the nearest to what is best. Raises Fault."""
    rs = sdk()
    profiles = [
        profile.as_video_stream_profile()
        for profile in sensor.get_stream_profiles()
        if (profile.stream_type(), profile.format()) == (rs.stream.depth, rs.format.z16)
    ]
    fitting = [profile for profile in profiles if wanted in ("", mode(profile))]
    if not fitting:
        raise Fault(
            "bad_profile",
            f"The camera has no depth profile {wanted}, only {', '.join(map(mode, profiles))}. "
            "A USB 2 port or cable offers fewer.",
        )
    return min(
        fitting,
        key=lambda profile: (
            abs(profile.fps() - WANTED_RATE),
            abs(math.log(profile.width() * profile.height() / WANTED_PIXELS)),
        ),
    )
