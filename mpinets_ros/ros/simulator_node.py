"""The simulator node: stands in for the camera, the arm and its controller, and is the clock."""

import json
import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState, PointCloud2
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker

from mpinets_ros.formats.calibration import read_calibration
from mpinets_ros.formats.schema import read_yaml
from mpinets_ros.formats.settings.simulator import SimulatorSettings
from mpinets_ros.ros import isolation
from mpinets_ros.ros.clouds import image_message, info_message
from mpinets_ros.ros.messages import diagnostic, header, read_pose, seconds
from mpinets_ros.ros.node import EVERY, LATCHED, NEWEST, SettingsNode, run
from mpinets_ros.sim.camera import DepthCamera
from mpinets_ros.sim.cell import Cell
from mpinets_ros.sim.controller import Command, Point
from mpinets_ros.sim.model import INTRINSICS
from mpinets_ros.sim.pacing import Lockstep
from mpinets_ros.sim.scene import Scene

TICK = 11  # milliseconds between joint states
TICKS_A_FRAME = 3  # about 30 frames a second


class SimulatorNode(SettingsNode[SimulatorSettings]):
    LIVE = "camera", "brakes_on"

    def __init__(self) -> None:
        isolation.require_isolation()
        super().__init__("simulator", SimulatorSettings)
        settings = self.settings
        calibration = read_calibration(settings.calibration, self.robot.base_frame)
        scene, names = read_yaml(Scene, settings.scene), self.robot.joint_names
        self._cell = Cell(scene, calibration.pose, names, settings.max_command_delay, settings.seed)
        self._cell.report()  # compiles what it needs
        self._camera_frame, self._lockstep, self._ticks = calibration.camera_frame, Lockstep(), 0
        self._camera: DepthCamera | None = None
        if settings.camera_bag:
            from mpinets_ros.ros.recording import first_cloud  # rosbags is slow to import

            self._recorded = first_cloud(settings.camera_bag)
            self._points = self.create_publisher(PointCloud2, isolation.POINTS_TOPIC, NEWEST)
        else:
            self._camera = DepthCamera(self._cell.model, settings.depth_noise, settings.seed)
            self._depth = self.create_publisher(Image, isolation.DEPTH_TOPIC, NEWEST)
            self._info = self.create_publisher(CameraInfo, isolation.CAMERA_INFO_TOPIC, NEWEST)
        self._time = self.create_publisher(Clock, "/clock", NEWEST)
        self._joints = self.create_publisher(JointState, isolation.JOINT_TOPIC, NEWEST)
        self._reports = self.create_publisher(DiagnosticStatus, isolation.REPORT_TOPIC, LATCHED)
        self._faults: list[str] = []
        self.create_subscription(
            JointTrajectory, isolation.CONTROLLER_TOPIC, self._on_command, EVERY
        )
        self.create_subscription(Marker, isolation.MOVE_TOPIC, self._on_move, EVERY)
        if settings.lockstep:
            self.create_subscription(Header, "heartbeat", self._on_heartbeat, NEWEST)
        self.wall_timer(TICK / 1000, self._tick)

    def _on_command(self, message: JointTrajectory) -> None:
        points = [
            Point(seconds(p.time_from_start), p.positions, p.velocities, p.accelerations)
            for p in message.points
        ]
        self._cell.send(Command(seconds(message.header.stamp), message.joint_names, points))

    def _on_move(self, message: Marker) -> None:
        try:
            self._cell.move(message.ns, read_pose(message.pose).position)
        except ValueError as error:
            self.get_logger().error(f"Cannot move a solid: {error}")

    def _on_heartbeat(self, message: Header) -> None:
        self._lockstep.answered(seconds(message.stamp))

    def _tick(self) -> None:
        cell = self._cell
        if not self._lockstep.may_advance(cell.time, time.monotonic()):
            return
        cell.brakes_on = self.settings.brakes_on
        cell.advance(TICK)
        self._ticks += 1
        stamped = header(cell.time, self._camera_frame)
        self._time.publish(Clock(clock=stamped.stamp))
        self._joints.publish(
            JointState(
                header=header(cell.time),
                name=self.robot.joint_names + self.robot.finger_names,
                position=cell.data.qpos.tolist(),
                velocity=cell.data.qvel.tolist(),
            )
        )
        if self._ticks % TICKS_A_FRAME == 0:
            self._capture(stamped)
        elif self._ticks % TICKS_A_FRAME == 1:
            self._report()

    def _capture(self, stamped: Header) -> None:
        working = self.settings.camera == "working"
        if self._camera and self.settings.camera != "silent":
            depth = self._camera.capture(self._cell.data)
            self._info.publish(info_message(INTRINSICS, stamped))
            self._depth.publish(image_message(depth if working else np.zeros_like(depth), stamped))
        elif working:
            self._recorded.header.stamp = stamped.stamp
            self._points.publish(self._recorded)
        if working:
            self._lockstep.captured(self._cell.time)

    def _report(self) -> None:
        report = self._cell.report()
        for fault in report.faults:
            if fault not in self._faults:
                self.get_logger().error(fault)
        self._faults = report.faults
        level = DiagnosticStatus.ERROR if report.faults else DiagnosticStatus.OK
        values = {key: json.dumps(value) for key, value in report._asdict().items()}
        text = "; ".join(report.faults) or "No fault."
        self._reports.publish(diagnostic(self.get_fully_qualified_name(), level, text, values))

    def finish(self) -> None:
        if self._camera:
            self._camera.close()


def main() -> None:
    run(SimulatorNode)


if __name__ == "__main__":
    main()
