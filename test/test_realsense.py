"""The camera node on the real SDK, with its software device and its file playback."""

import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyrealsense2 as rs
import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from doubles import tf2_ros
from geometry_msgs.msg import TransformStamped
from sensor_msgs.msg import CameraInfo, Image
from software_camera import COLOR_FROM_DEPTH, D435, RECORDING, SoftwareCamera

from mpinets_ros.formats.config import read_config
from mpinets_ros.formats.settings.perception import PerceptionSettings
from mpinets_ros.formats.settings.realsense import RealSenseSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.fault import Fault
from mpinets_ros.ros.isolation import Isolation
from mpinets_ros.ros.messages import read_status, seconds
from mpinets_ros.ros.node import EVERY, HISTORY, LATCHED
from mpinets_ros.ros.realsense import choice, supervisor
from mpinets_ros.ros.realsense.camera import Camera
from mpinets_ros.ros.realsense.stamps import FrameAges
from mpinets_ros.ros.realsense_node import RealSenseNode

OFFICE = Path(__file__).parents[2] / "shared" / "real" / "d435_office.bag"
RAMP = np.linspace(0, 3, 48 * 64).reshape(48, 64).round(3)  # metres


@pytest.fixture(autouse=True)
def usb(tmp_path, monkeypatch):
    """Plugs a device into a stand-in for the kernel's list."""
    monkeypatch.setattr(choice, "USB", tmp_path / "usb")

    def plug(ids, product):
        (folder := tmp_path / "usb" / ids).mkdir(parents=True)
        for name, text in zip(("idVendor", "idProduct", "product"), (*ids.split(":"), product)):
            (folder / name).write_text(text + "\n")

    plug("046d:0825", "Webcam")
    return plug


class Bench:
    """The node, and what it has published."""

    def __init__(self, context):
        self.node, defaults = RealSenseNode(context), PerceptionSettings()
        self.images, self.infos, self.statuses = [], [], []
        for kind, topic, keep, qos in (
            (Image, defaults.depth_topic, self.images.append, EVERY),
            (CameraInfo, defaults.camera_info_topic, self.infos.append, EVERY),
            (DiagnosticStatus, "camera_status", self.statuses.append, LATCHED),
        ):
            self.node.create_subscription(kind, topic, keep, qos)

    def until(self, done, meanwhile=lambda: None):
        deadline = time.monotonic() + 60
        while not done():
            assert time.monotonic() < deadline, self.statuses
            meanwhile()
            for _ in range(4):
                rclpy.spin_once(self.node, timeout_sec=0.005)

    def says(self, code):
        return self.statuses and code in read_status(self.statuses[-1])[:2]

    def close(self):
        self.node.finish()
        self.node.destroy_node()


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.setattr(supervisor, "RETRY", 0.02)
    with ExitStack() as stack:
        for key, value in stack.enter_context(closing(Isolation())).environment.items():
            monkeypatch.setenv(key, value)
        rclpy.init(args=["--ros-args", "--disable-external-lib-logs"])
        stack.callback(rclpy.shutdown)
        yield lambda context: stack.enter_context(closing(Bench(context)))


def bus(devices):
    """The SDK's own context has no way to unplug a software device."""
    return SimpleNamespace(query_devices=lambda: devices)


def millimetres(image):
    assert image.encoding == "16UC1"
    return np.frombuffer(image.data, "<u2").reshape(image.height, image.width)


def test_it_streams_as_the_stock_driver_does_and_survives_replugging(bench, monkeypatch):
    sent, plugged = [], []
    monkeypatch.setitem(sys.modules, "tf2_ros", tf2_ros)
    seen = bench(bus(plugged))
    seen.node.create_subscription(TransformStamped, "/tf_static", sent.append, HISTORY)
    seen.until(lambda: seen.says("no_device"))

    def stream(camera):
        began, first = time.time(), len(seen.images)
        plugged[:] = [camera.device]
        seen.until(
            lambda: seen.says("ready") and seen.infos and len(seen.images) > first + 2,
            lambda: camera.capture(RAMP, 1 + time.time() - began),
        )
        assert began < seconds(seen.images[-1].header.stamp) < time.time()
        np.testing.assert_array_equal(millimetres(seen.images[-1]), np.rint(1000 * RAMP))

    stream(SoftwareCamera("L515", "f0245826", unit=0.00025))
    seen.until(lambda: len(sent) >= 4)
    info = seen.infos[-1]
    assert info.k[[0, 4, 2, 5]].tolist() == [64, 65, 33, 22]
    assert info.header.frame_id == seen.images[-1].header.frame_id == "camera_depth_optical_frame"
    in_link = {"camera_link": np.eye(4)}
    for message in sent:
        p, q = message.transform.translation, message.transform.rotation
        pose = Pose((p.x, p.y, p.z), (q.x, q.y, q.z, q.w))
        in_link[message.child_frame_id] = in_link[message.header.frame_id] @ pose.matrix
    depth, color = (in_link[f"camera_{stream}_optical_frame"] for stream in ("depth", "color"))
    np.testing.assert_allclose(depth @ [1, 2, 3, 1], [3, -1, -2, 1], atol=1e-6)
    np.testing.assert_allclose(np.linalg.inv(color) @ depth, COLOR_FROM_DEPTH, atol=1e-6)

    stranger = SoftwareCamera()
    plugged[:] = [stranger.device]
    seen.until(lambda: seen.says("no_device"))
    assert "serial f0245826" in seen.statuses[-1].message
    stream(SoftwareCamera("L515", "f0245826", unit=0.00025))  # its clock begins again


def test_a_busy_a_silent_and_a_stuck_camera_are_told_apart(bench, monkeypatch):
    camera, answers = SoftwareCamera(), threading.Event()
    answers.set()
    camera.sensor.open(camera.profiles[0])
    monkeypatch.setattr(supervisor, "FIRST_FRAME", 0.0)
    seen = bench(SimpleNamespace(query_devices=lambda: answers.wait() and [camera.device]))
    seen.until(lambda: seen.says("sdk_error"))
    camera.sensor.close()
    seen.until(lambda: seen.says("no_frames"))
    monkeypatch.setattr(supervisor, "STUCK", 0.3)
    answers.clear()
    seen.until(lambda: seen.says("sdk_stuck"))
    answers.set()
    assert not seen.images


@pytest.mark.parametrize("real", [False, True], ids=["made_up", "recorded"])
def test_it_plays_the_sdks_recordings(bench, tmp_path, real):
    if real and not OFFICE.exists():
        pytest.skip(f"librealsense's sample recording is not at {OFFICE}")
    path = OFFICE if real else SoftwareCamera(unit=0.0001).record(tmp_path / RECORDING, RAMP, 3)
    began, context = time.time(), rs.context()
    seen = bench(bus([context.load_device(str(path))]))  # and no camera of this computer
    seen.until(lambda: seen.images and seen.infos)
    depth = millimetres(seen.images[0])
    assert began - 1 < seconds(seen.images[0].header.stamp) < time.time()
    if real:
        assert depth.shape == (480, 640) and seen.infos[0].k[0] == pytest.approx(390.43, abs=0.01)
        assert 500 < np.median(depth[depth > 0]) < 5000
    else:
        np.testing.assert_array_equal(depth, np.rint(1000 * RAMP))


@pytest.mark.field_report("realsenseai/librealsense/issues/13011")
def test_an_l515_with_an_sdk_that_dropped_it_names_the_version_needed(bench, usb, monkeypatch):
    usb("8086:0b64", "Intel(R) RealSense(TM) 515")
    usb("8086:0b07", "Intel(R) RealSense(TM) Depth Camera 435")
    monkeypatch.setattr(choice.sdk(), "__version__", "2.55.1")
    other = SoftwareCamera()  # it must not be taken in the L515's place
    seen = bench(bus([other.device]))
    seen.until(lambda: seen.says("sdk_too_new"))
    for words in "L515", "2.55.1", "needs 2.54.2", "mpinets_ros[l515]":
        assert words in seen.statuses[-1].message
    monkeypatch.setattr(choice.sdk(), "__version__", "2.54.2")
    seen.until(lambda: seen.says("no_access"))
    assert "udev" in seen.statuses[-1].message


def test_the_camera_is_chosen_by_its_serial():
    cameras = [SoftwareCamera(serial=serial) for serial in ("012345670123", "F0245826")]
    devices = [camera.device for camera in cameras]
    assert choice.choose_device(devices, "f0245826") is devices[1]
    for serial, reason in ("", "several_devices"), ("7", "no_device"):
        with pytest.raises(Fault, match=r"012345670123.*F0245826") as caught:
            choice.choose_device(devices, serial)
        assert caught.value.reason == reason


@pytest.mark.parametrize("serial", ["843112070123", "034422071234", "039422070999", "f0245826"])
def test_a_serial_needs_no_quotes(tmp_path, serial):
    (tmp_path / "config").write_text(f"format_version: 1\nrealsense: {{serial: {serial}}}")
    assert read_config(tmp_path / "config").realsense.serial == serial
    if serial.isdigit():  # as ROS reads a parameter that is not a valid integer
        assert RealSenseSettings(serial=float(serial)).serial == serial


@pytest.mark.parametrize(
    ("modes", "wanted", "chosen"),
    [
        (D435, "", "848x480x30"),
        (D435, "1280x720x30", "1280x720x30"),
        ([(848, 480, 10), (640, 480, 15), (480, 270, 30)], "", "480x270x30"),  # on USB 2
        ([(1024, 768, 30), (640, 480, 30), (320, 240, 30)], "", "640x480x30"),  # an L515
    ],
)
def test_the_profile_suits_the_model(modes, wanted, chosen):
    camera = SoftwareCamera(modes=modes)
    with closing(Camera(camera.device, wanted)) as opened:
        assert opened.description.endswith(chosen)
    with pytest.raises(Fault, match=f"no depth profile 1x1x1, only .*{chosen}"):
        Camera(camera.device, "1x1x1")


@pytest.mark.parametrize("domain", rs.timestamp_domain.__members__.values(), ids=str)
def test_a_timestamp_on_the_hosts_clock_is_kept(domain, monkeypatch):
    camera = SoftwareCamera()
    monkeypatch.setattr(time, "time", lambda: 1.8e9 + 0.04)
    with closing(Camera(camera.device, "")) as opened:
        camera.capture(70.0 * (RAMP > 9), 1.8e9, domain)
        captured, _ = opened.read(10)
    late = 0.04 * (domain == rs.timestamp_domain.hardware_clock)
    assert captured == pytest.approx(1.8e9 + late, abs=1e-5, rel=0)


@pytest.mark.parametrize(
    ("on_host_clock", "offsets"), [(False, (-9e4, -1e5, 7)), (True, (-15, 15, -15))]
)
def test_ages_outlast_drift_resets_and_wrong_clocks_and_still_show_a_stall(on_host_clock, offsets):
    rng, ages, captured = np.random.default_rng(0), FrameAges(), 1e5
    for offset in offsets:
        for i in range(3000):
            captured += 1 / 30
            latency = 3.0 if i == 2000 else rng.uniform(0.01, 0.03)
            timestamp = captured + offset - 1e-4 * i / 30  # 100 parts in a million slow
            age = ages.age(timestamp, on_host_clock, captured + latency)
            assert age >= 0 and age == pytest.approx(latency - 0.01, abs=0.002 if i > 99 else 0.02)
