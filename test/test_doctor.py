"""`mpinets doctor` against stand-ins for the drivers, over real rclpy on loopback."""

import copy
import sys
import threading
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest
import rclpy
import typer
from diagnostic_msgs.msg import DiagnosticStatus
from doubles import tf2_ros
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo, Image, JointState, PointCloud2
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory
from typer.testing import CliRunner

from mpinets_ros import Pose
from mpinets_ros.cli.doctor import doctor
from mpinets_ros.formats.calibration import write_calibration
from mpinets_ros.formats.config import Config
from mpinets_ros.formats.settings.simulator import SimulatorSettings
from mpinets_ros.robot.limits import READY
from mpinets_ros.ros import isolation
from mpinets_ros.ros.doctor import examine
from mpinets_ros.ros.messages import header, status_message
from mpinets_ros.ros.node import EVERY, LATCHED, NEWEST_OF_ANY
from mpinets_ros.ros.share import shipped
from mpinets_ros.ros.simulated_sensors import SimulatedSensors
from mpinets_ros.ros.status import State, Status

CALIBRATION, OPTICAL = str(shipped("simulated_camera.yaml")), "camera_depth_optical_frame"
PATIENT = {"max_joint_age": 1, "max_cloud_age": 2}  # for a loaded machine
CONFIG = Config(format_version=1).changed(perception={"calibration": CALIBRATION}, policy=PATIENT)
ARM, HAND = CONFIG.robot.joint_topics
DEPTH, INFO = CONFIG.perception.depth_topic, CONFIG.perception.camera_info_topic
COMMANDS = CONFIG.policy.controller_topic


@pytest.fixture(scope="module")
def view():
    """The camera info and the depth image of the simulated cell, with the arm at READY."""
    settings = SimulatorSettings(scene=str(shipped("tabletop.yaml")), calibration=CALIBRATION)
    sensors = SimulatedSensors(CONFIG.robot, CONFIG.cell, settings)
    sensors.capture(settings)
    return list(sensors.arrived().messages.values())


class Drivers:
    def __init__(self, context, view):
        self._context, self._view, self._nodes, self.commands = context, view, {}, []
        self.executor = SingleThreadedExecutor(context=context)

    def node(self, name):
        if name not in self._nodes:
            self._nodes[name] = rclpy.create_node(name, context=self._context)
            self.executor.add_node(self._nodes[name])
        return self._nodes[name]

    def stream(self, name, topic, message, rate, skew=0.0, qos=EVERY):
        """Its stamps keep to their rate, however late it runs. A skew of None zeroes them."""
        publisher, due = self.node(name).create_publisher(type(message), topic, qos), []

        def publish():
            if not publisher.get_subscription_count():
                return
            due[:] = due or [time.time()]
            while due[0] <= time.time():
                stamp = 0 if skew is None else due[0] + skew
                message.header = header(stamp, message.header.frame_id)
                publisher.publish(message)
                due[0] += 1 / rate

        self.node(name).create_timer(0.02, publish)

    def arm(self, prefix="panda_", name="arm", topic=ARM, rate=200, q=READY, **more):
        names = [f"{prefix}joint{j}" for j in range(1, 8)]
        self.stream(name, topic, JointState(name=names, position=q.tolist()), rate, **more)

    def hand(self, prefix="panda_"):
        state = JointState(name=[f"{prefix}finger_joint1"], position=[0.04])
        self.stream("hand", HAND, state, 15)

    def camera(self, frame=OPTICAL, topic=DEPTH, change=lambda image: None, rate=15, **more):
        info, image = copy.deepcopy(self._view)
        info.header.frame_id = image.header.frame_id = frame
        change(image)
        self.stream("camera", INFO if topic == DEPTH else f"{topic}_info", info, 15)
        self.stream("camera", topic, image, rate, **more)

    def controller(self, name="panda_arm_controller", active=True, qos=EVERY, **parameters):
        node = self.node(name)
        node.create_subscription(JointTrajectory, "~/joint_trajectory", self.commands.append, qos)
        state = node.create_publisher(Header, "~/controller_state", 1)
        node.create_timer(0.05, lambda: active and state.publish(Header()))
        usual = {
            "joints": CONFIG.robot.joint_names,
            "command_interfaces": ["effort"],
            "open_loop_control": True,
        }
        for key, value in (usual | parameters).items():
            if value is not None:
                node.declare_parameter(key, value)

    def healthy(self):
        self.arm(), self.hand(), self.controller(), self.camera()


@pytest.fixture
def drivers(view, monkeypatch):
    with ExitStack() as stack:
        for key, value in stack.enter_context(closing(isolation.Isolation())).environment.items():
            monkeypatch.setenv(key, value)
        context, ending = Context(), threading.Event()
        rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], context=context)
        stack.callback(context.try_shutdown)
        made = Drivers(context, view)
        stack.callback(lambda: [node.destroy_node() for node in made.executor.get_nodes()])

        def spin():
            while not ending.is_set():
                made.executor.spin_once(timeout_sec=0.02)

        (thread := threading.Thread(target=spin)).start()
        stack.callback(thread.join)
        stack.callback(ending.set)
        yield made
        assert made.commands == []


@pytest.fixture
def all_heard(monkeypatch):
    """Where nothing is missing, it may take as long as it needs to hear it."""
    monkeypatch.setattr(examine, "DISCOVERY", 60)


def expect(config, *expected, seconds=0.5):
    """Just these findings are not ok. Each is a level, a check, and words of its text or remedy."""
    found = [finding for finding in examine.examine(config, seconds) if finding.level != "ok"]
    assert [finding[:2] for finding in found] == [row[:2] for row in expected], found
    for finding, row in zip(found, expected):
        assert finding.remedy and all(words in finding.text + finding.remedy for words in row[2:])


def run(tmp_path, calibration):
    (tmp_path / "cell.yaml").write_text(f"format_version: 1\npolicy: {PATIENT}")
    (app := typer.Typer()).command()(doctor)
    words = "--config", tmp_path / "cell.yaml", "--calibration", calibration, "--seconds", 0.5
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_a_sound_cell_passes_and_a_moved_camera_fails(drivers, all_heard, tmp_path, camera_pose):
    drivers.healthy()
    watcher, rivals = drivers.node("watcher"), set()
    watcher.create_timer(0.05, lambda: rivals.add(watcher.count_publishers(COMMANDS)))
    result = run(tmp_path, CALIBRATION)
    assert result.exit_code == 0 and "Faults: 0. Warnings: 0." in result.output, result.output
    assert "at 200 Hz" in result.output and "ok      calibration fit" in result.output
    nudged = Pose(camera_pose.position + (0, 0.025, 0), camera_pose.quaternion_xyzw)
    write_calibration(tmp_path / "nudged.yaml", "panda_link0", OPTICAL, nudged)
    assert "more than the margin" in run(tmp_path, tmp_path / "nudged.yaml").output
    moved = Pose(camera_pose.position + (0, 0.06, 0.03), camera_pose.quaternion_xyzw)
    write_calibration(tmp_path / "moved.yaml", "panda_link0", OPTICAL, moved)
    result = run(tmp_path, tmp_path / "moved.yaml")
    print(result.output)
    assert result.exit_code == 1 and "fault   calibration fit" in result.output, result.output
    assert "mpinets calibrate" in result.output and rivals == {0}


def test_drivers_that_are_missing_or_named_otherwise(drivers):
    drivers.arm(topic="/arm/joint_states")
    drivers.controller("fr3_arm_controller")
    drivers.node("rosbag2_recorder").create_subscription(JointTrajectory, COMMANDS, id, 1)
    drivers.node("hand").create_publisher(JointState, HAND, 1)
    camera = drivers.node("camera")
    camera.create_publisher(PointCloud2, DEPTH, 1)
    camera.create_publisher(Image, "/camera/depth/image_rect_raw", 1)
    camera.create_publisher(CameraInfo, "/camera/depth/camera_info", 1)
    status = status_message(Status(State.NOT_READY, "no_device", "Plug it in."), "realsense")
    camera.create_publisher(DiagnosticStatus, "/mpinets/camera_status", LATCHED).publish(status)
    expect(
        CONFIG.changed(perception={"calibration": "nowhere.yaml"}),
        ("fault", "topic", f"Nothing publishes {ARM}", "robot.joint_topics", "/arm/joint_states"),
        ("fault", "topic", f"/hand offers {HAND}, but nothing arrives"),
        ("fault", "controller", "Nothing subscribes", "/fr3_arm_controller/joint_trajectory"),
        ("fault", "camera driver", "no_device", "Plug it in."),
        (
            "fault",
            "topic",
            "carries sensor_msgs/msg/PointCloud2",
            "is /camera/depth/image_rect_raw",
        ),
        ("fault", "topic", "perception.camera_info_topic", "is /camera/depth/camera_info"),
        ("fault", "calibration", "cannot read nowhere.yaml"),
    )


def test_another_prefix_a_position_controller_and_a_camera_with_old_stamps(drivers):
    drivers.arm("fr3_"), drivers.hand("fr3_")
    drivers.controller(
        active=False,
        qos=LATCHED,
        joints=[f"fr3_joint{j}" for j in range(1, 8)],
        command_interfaces=["position"],
        open_loop_control=False,
        interpolate_from_desired_state=False,
    )
    drivers.node("servo").create_publisher(JointTrajectory, COMMANDS, 1)
    drivers.camera("camera_color_optical_frame", skew=-15, qos=NEWEST_OF_ANY)
    expect(
        CONFIG,
        ("fault", "joint names", "Set robot.prefix to 'fr3_'"),
        ("fault", "QoS", "latched"),
        ("fault", "controller state", "--activate panda_arm_controller"),
        ("warning", "other commands", "/servo"),
        ("fault", "controller joints", "fr3_joint1"),
        ("fault", "interface", "commands position", "[effort]"),
        ("fault", "bridge", "interpolate_from_desired_state to true"),
        ("warning", "QoS", "best effort"),
        ("fault", "stamps", DEPTH, "are 15.", "old"),
        ("fault", "calibration frames", "camera_color_optical_frame", OPTICAL),
    )


def test_the_copy_of_the_joints_no_hand_and_a_camera_that_is_ahead(drivers):
    drivers.arm(name="joint_state_publisher", topic="/joint_states", rate=30, skew=None)
    drivers.controller(command_interfaces=None)
    drivers.camera(skew=5)
    expect(
        CONFIG.changed(robot={"joint_topics": ["/joint_states"]}),
        ("fault", "joint source", "copy", "/franka/joint_states"),
        ("fault", "stamps", "/joint_states are zero"),
        ("fault", "joint names", "panda_finger_joint1", "fixed_finger"),
        ("warning", "interface", "cannot be read"),
        ("fault", "stamps", DEPTH, "in the future"),
        ("warning", "calibration fit", "not checked"),
    )


def test_slow_joints_and_three_cameras_with_a_gap_no_depth_and_colour(drivers, all_heard):
    def blind(image):
        np.frombuffer(image.data, np.uint8)[:] = 0

    drivers.arm(rate=30), drivers.hand(), drivers.controller(open_loop_control=False)
    drivers.camera(rate=0.2)
    drivers.camera(topic="/left", change=blind)
    drivers.camera(topic="/right", change=lambda image: setattr(image, "encoding", "rgb8"))
    cameras = {
        name: {"calibration": CALIBRATION, "depth_topic": f"/{name}"}
        | {"camera_info_topic": f"/{name}_info"}
        for name in ("left", "right")
    }
    expect(
        CONFIG.changed(perception={"cameras": cameras}),
        ("warning", "joint source", "at 30 Hz"),
        ("fault", "bridge", "open_loop_control to true"),
        ("fault", "rate", DEPTH, "longest gap", "policy.max_cloud_age"),
        ("fault", "depth", "Only 0 of the", "/left"),
        ("fault", "depth", "rgb8", "/right"),
        seconds=2.1,
    )


def test_a_calibration_from_tf_is_checked(drivers, all_heard, camera_pose, monkeypatch):
    monkeypatch.setitem(sys.modules, "tf2_ros", tf2_ros)
    drivers.healthy()
    config = CONFIG.changed(perception={"calibration": "tf"})
    expect(config, ("fault", "calibration frames", OPTICAL, "static transform"))
    pose = tf2_ros.stamped(
        "panda_link0", OPTICAL, camera_pose.position, camera_pose.quaternion_xyzw
    )
    tf2_ros.StaticTransformBroadcaster(drivers.node("tf")).sendTransform(pose)
    expect(config)


def test_joints_that_are_not_numbers_from_two_drivers(drivers):
    drivers.arm(q=READY * np.nan), drivers.arm(name="second", q=READY * np.nan, skew=-0.5)
    drivers.controller(), drivers.camera()
    expect(
        CONFIG.changed(robot={"fixed_finger": 0.04}),
        ("warning", "topic", HAND),
        ("fault", "stamps", "do not always advance"),
        ("fault", "joint names", "no finite positions"),
        ("warning", "calibration fit", "not checked"),
    )
