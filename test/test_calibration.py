"""Calibration files of every kind, and what TF adds to them."""

import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mpinets_ros.formats.calibration import read_calibration, write_calibration
from mpinets_ros.formats.settings.perception import PerceptionSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.mount import camera_pose, locate
from mpinets_ros.robot.limits import READY
from mpinets_ros.ros.transforms import Transforms

# Roll 0.3, pitch -0.2 and yaw 1.1, about the fixed axes.
POSE = Pose([1, 0.5, -0.02], Rotation.from_euler("xyz", [0.3, -0.2, 1.1]).as_quat())
X, Y, Z, W = POSE.quaternion_xyzw
FLAGS = f"--x 1 --y .5 --z -2e-2 --qx {X} --qy {Y} --qz {Z} --qw {W}"
FRAMES = "--frame-id panda_link0 --child-frame-id optical"
NINE = f"1 0.5 -0.02  {X} {Y} {Z} {W} panda_link0 optical"
EIGHT = "1 0.5 -0.02 1.1 -0.2 0.3 panda_link0 optical"
RUN = "ros2 run tf2_ros static_transform_publisher"
HANDEYE = f"""parameters:
  name: front
  calibration_type: eye_on_base
  robot_base_frame: panda_link0
  robot_effector_frame: panda_hand
  tracking_base_frame: optical
  tracking_marker_frame: board
  freehand_robot_movement: true
transform:
  translation: {{x: 1, y: 0.5, z: -2e-2}}
  rotation: {{x: {X}, y: {Y}, z: {Z}, w: {W}}}
"""
PYTHON = f'''""" EYE-TO-HAND: panda_link0 -> optical """
raise SystemExit("this file was run")
def generate_launch_description():
    return [
        Node(package="rviz2", executable="rviz2", arguments=["-d", layout]),
        Node(package="tf2_ros", executable="static_transform_publisher", arguments=[
            # "--roll", "0.31",
            {str(f"{FRAMES} {FLAGS}".split())[1:-1]},
        ]),
    ]
'''
XML = '<launch>\n<!-- rpy="9 9 9" -->\n<node {} args="{}"/>\n</launch>\n'
FILES = [
    ("front.calib", HANDEYE),
    ("pose.launch.py", PYTHON),
    ("pose.launch", XML.format('pkg="tf2_ros" type="static_transform_publisher"', NINE)),
    ("old.launch", XML.format('pkg="tf" type="static_transform_publisher"', f"{EIGHT} 100")),
    ("pose.xml", XML.format('exec="static_transform_publisher"', f"{FLAGS} {FRAMES}")),
    ("pose.yaml", f"launch:\n- node:\n    exec: static_transform_publisher\n    args: {EIGHT}\n"),
    ("pose.sh", f"#!/bin/sh\nset -e\n# {RUN} {NINE}\n{RUN} \\\n  {FLAGS} \\\n  {FRAMES} &\n"),
    ("pose.txt", f"{RUN} {EIGHT} --ros-args -r __node:=mount\n"),
    ("bare.txt", f"--yaw 1.1 --roll 0.3 --pitch -0.2 --x 1 --y 0.5 --z -0.02 {FRAMES}\n"),
    ("slashes", NINE.replace(" panda", " /panda").replace(" optical", " /optical")),
]


@pytest.fixture
def read(tmp_path):
    def read(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_calibration(tmp_path / name, "panda_link0")

    return read


@pytest.mark.parametrize(("name", "text"), FILES, ids=dict(FILES))
def test_every_kind_of_file_gives_the_same_pose(read, name, text):
    for mount in read(name, text), read(name, text.replace("\n", "\r\n"), "utf-8-sig"):
        assert (mount.link, mount.camera_frame) == ("link0", "optical")
        np.testing.assert_allclose(mount.pose.matrix, POSE.matrix, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.sh", f"{RUN} {NINE}\n{RUN} {EIGHT}", "not 2"),
        ("a.launch", "<launch/>", "not 0"),
        ("a.launch", "<launch>", "malformed"),
        ("a.py", "def (", "malformed"),
        ("a.py", PYTHON.replace("'.5'", "str(y)"), "line 6.*not run"),
        ("a.sh", f"{RUN} {FLAGS} --yaw 1 {FRAMES}", "not both"),
        ("a.sh", f"{RUN} {FLAGS}", "--frame-id is missing"),
        ("a.sh", f"{RUN} --tx 1 {FRAMES}", "'--tx' is not an option"),
        ("a.sh", f"{RUN} {FRAMES} --x", "no value"),
        ("a.sh", f"{RUN} --x $X {FRAMES}", r"\$X"),
        ("a.sh", f"{RUN} --x nan {FRAMES}", "finite"),
        ("a.sh", f"{RUN} --x 1450 {FRAMES}", "metres"),
        ("a.sh", f"{RUN} 1 2 3 a b", "two frames"),
        ("a.calib", HANDEYE.replace("eye_on_base", "eye_on_hand"), "eye_in_hand or"),
        ("a.calib", HANDEYE.replace("rotation", "turn"), "'rotation' is missing"),
        ("a.calib", "parameters: 1\ntransform: 2", "malformed"),
        ("a.calib", "#" * 200_000, "at most"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(read, name, text, words):
    with pytest.raises(ValueError, match=f"{name}.*{words}"):
        read(name, text)


def test_our_file_is_read_back_and_never_overwritten(tmp_path):
    write_calibration(tmp_path / "new.yaml", "fr3_hand", "optical", POSE)
    with pytest.raises(FileExistsError):
        write_calibration(tmp_path / "new.yaml", "fr3_link0", "other", POSE)
    mount = read_calibration(tmp_path / "new.yaml", "fr3_link0")
    assert (mount.link, mount.camera_frame) == ("hand", "optical")
    np.testing.assert_allclose(mount.pose.matrix, POSE.matrix, atol=1e-5)


@pytest.mark.parametrize(
    ("parent", "position"),
    [
        ("hand", [0.4069, 0, 0.5903]),
        ("hand_tcp", [0.4069, 0, 0.4869]),
        ("link8", [0.3776, -0.0707, 0.5903]),
    ],
)
def test_a_wrist_camera_rides_on_its_own_parent(read, parent, position):
    mount = read("a.sh", f"{RUN} 0.1 0 0 0 0 0 panda_{parent} optical")
    np.testing.assert_allclose(camera_pose(mount, READY).position, position, atol=1e-4)
    assert read("a.calib", HANDEYE.replace("eye_on_base", "eye_in_hand")).link == "hand"


def test_two_cameras_cannot_share_a_topic():
    with pytest.raises(ValueError, match="side needs a topic of its own"):
        PerceptionSettings(cameras={"side": {"calibration": "tf"}})


@pytest.fixture
def tf(monkeypatch):
    """Transforms over the double, holding the tree that the drivers publish."""
    monkeypatch.syspath_prepend(Path(__file__).with_name("doubles"))
    from tf2_ros import stamped

    node = Mock()
    transforms = Transforms(node)
    moving, static = (call.args[2] for call in node.create_subscription.call_args_list)
    static(stamped("world", "panda_link0", [0, 0, 0.75]))
    static(stamped("world", "camera_link", [9, 9, 9]))
    static(stamped("camera_link", "camera_depth_optical_frame", [0, 0, 0], [-0.5, 0.5, -0.5, 0.5]))
    static(stamped("camera_link", "colour", [0, 0.015, 0], [-0.5, 0.5, -0.5, 0.5]))
    static(stamped("panda_link8", "bracket", [0.05, 0, 0]))
    for stamp in 1.0, 2.0:
        moving(stamped("panda_link0", "panda_link8", [stamp, 0, 0], stamp=stamp))
        moving(stamped("world", "trolley", [stamp, 0, 0], stamp=stamp))
    yield transforms
    del sys.modules["tf2_ros"]


def test_tf_gives_a_pose_at_a_stamp_or_a_fault(tf):
    assert tf.pose("world", "bracket", 1.5).position == pytest.approx([1.55, 0, 0.75])
    assert tf.pose("world", "bracket").position == pytest.approx([2.05, 0, 0.75])
    assert tf.recent("world", "trolley", 1.9).position[0] == 2
    assert tf.recent("world", "panda_link0", 99).position[2] == 0.75
    with pytest.raises(Fault, match=r"last sent at 2\.0"):
        tf.recent("world", "trolley", 2.1)
    for child, stamp in ("bracket", 3.0), ("nowhere", None), ("", None):
        with pytest.raises(Fault, match=f"'{child}' in 'world'") as raised:
            tf.pose("world", child, stamp)
        assert raised.value.reason == "no_transform"


def test_tf_completes_a_calibration_at_either_end(read, tf):
    mount = read("a.sh", f"{RUN} 1 0 2 0 0 0 world colour")
    placed = locate(mount, "camera_depth_optical_frame", "panda_", tf.fixed)
    assert placed.link == "link0" and placed.pose.position == pytest.approx([1.015, 0, 1.25])
    placed = locate(read("a.sh", f"{RUN} 0 0 1 0 0 0 bracket a"), "a", "panda_", tf.fixed)
    assert placed.link == "link8" and placed.pose.position == pytest.approx([0.05, 0, 1])
    mount = read("a.sh", f"{RUN} 1 0 2 0 0 0 panda_link0 camera_link")
    assert locate(mount, "colour", "panda_", tf.fixed).pose.position == pytest.approx([1, 0.015, 2])


def test_tf_alone_places_a_camera_only_if_it_is_fixed_to_the_robot(tf):
    assert locate(None, "colour", "panda_", tf.fixed).pose.position[2] == pytest.approx(8.25)
    assert locate(None, "bracket", "panda_", tf.fixed).link == "link8"
    with pytest.raises(Fault, match="static"):
        locate(None, "trolley", "panda_", tf.fixed)


def test_without_tf_only_camera_link_can_stand_for_the_depth_frame(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "tf2_ros", None)
    lookup = Transforms(Mock()).fixed
    mount = read("a.sh", f"{RUN} 1 0 2 0 0 0 panda_link0 camera_link")
    optical = locate(mount, "camera_depth_optical_frame", "panda_", lookup).pose.matrix
    np.testing.assert_allclose(optical[:3], [[0, 0, 1, 1], [-1, 0, 0, 0], [0, -1, 0, 2]], atol=1e-9)
    for frames, reason in ("panda_link0 colour", "wrong_camera_frame"), ("base a", "no_transform"):
        with pytest.raises(Fault, match="tf2_ros is not installed") as raised:
            locate(read("a.sh", f"{RUN} 1 0 2 0 0 0 {frames}"), "a", "panda_", lookup)
        assert raised.value.reason == reason
