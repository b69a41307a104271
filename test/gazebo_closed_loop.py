"""The closed loop on Gazebo's depth and physics. `make test-gazebo` runs it; `make test` does not.

It starts what gazebo.launch.py starts, with a stand-in for the bridge.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from judge import scene_gap
from sensor_msgs.msg import JointState

from mpinets_ros import Pose
from mpinets_ros.formats.config import read_config
from mpinets_ros.geometry.shapes import box
from mpinets_ros.robot.kinematics import FLANGE, TCP
from mpinets_ros.robot.limits import PANDA, READY
from mpinets_ros.ros.gazebo import BRIDGE, gazebo_command, gazebo_environment, gazebo_graph
from mpinets_ros.ros.isolation import JOINT_TOPIC, Isolation
from mpinets_ros.ros.messages import seconds
from mpinets_ros.ros.share import shipped
from mpinets_ros.ros.simulation import start
from mpinets_ros.ros.status import State

WORLD = shipped("tabletop.sdf")
PACE = 0.2  # of real time, so that a small computer can render, simulate and plan at once
BESIDE, BEYOND = Pose([0.55, 0.25, 0.08], [1, 0, 0, 0]), Pose([0.5, -0.25, 0.1], [1, 0, 0, 0])


def solids():
    for link in ElementTree.parse(WORLD).findall(".//model[@name='cell']/link"):
        pose, size = (link.findtext(path).split() for path in ("pose", "collision//size"))
        yield box(np.array(pose[:3], float), np.array(size, float))


class Gazebo:
    def __init__(self, isolated, stack):
        self._environment = os.environ | gazebo_environment(isolated)
        packages = next(Path(os.environ["CONDA_PREFIX"]).glob("lib/python*/site-packages"))
        bridge = [sys.executable, Path(__file__).with_name("doubles") / "parameter_bridge.py"]
        self._processes = []
        for command, more in (
            (gazebo_command(WORLD, gui=False), {}),
            (bridge + BRIDGE, {"PYTHONPATH": str(packages)}),
        ):
            process = subprocess.Popen(
                command, env=self._environment | more, start_new_session=True
            )
            stack.enter_context(process)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
            self._processes.append(process)

    def check(self):
        assert all(process.poll() is None for process in self._processes)

    def _gz(self, line):
        command = ["gz", *shlex.split(line)]
        return subprocess.check_output(command, env=self._environment, timeout=60, text=True)

    def slow_down(self):
        assert "true" in self._gz(
            "service -s /world/tabletop/set_physics --timeout 30000 --reqtype gz.msgs.Physics "
            f"--reptype gz.msgs.Boolean --req 'real_time_factor: {PACE}, max_step_size: 0.001'"
        )

    def hand(self):
        """The TCP's position and the way it points, by Gazebo's own kinematics."""
        text = self._gz("topic -e -n 1 --json-output -t /world/tabletop/pose/info")
        poses = json.loads(text.splitlines()[0])["pose"]
        link = next(pose for pose in poses if pose["name"] == "panda_link7")
        position = [link["position"].get(axis, 0) for axis in "xyz"]
        pointing = Pose(position, [link["orientation"].get(a, 0) for a in "xyzw"]).matrix[:3, 2]
        return position + (FLANGE + TCP) * pointing, pointing


def test_the_closed_loop_reaches_a_goal_past_an_obstacle():
    config, trace = read_config(shipped("gazebo.yaml")), []
    assert config.policy.mode == "closed_loop"

    def keep(message):
        positions = dict(zip(message.name, message.position))
        trace.append([seconds(message.header.stamp), *map(positions.get, config.robot.joint_names)])

    with ExitStack() as stack:
        isolated = stack.enter_context(closing(Isolation()))
        _, client = start(gazebo_graph(config, isolated), config.robot, stack)
        client.wait(lambda: len(client.statuses) > 1, "the nodes to compile", 900)
        gazebo = Gazebo(isolated, stack)
        client.on_spin.append(gazebo.check)
        client.node.create_subscription(JointState, JOINT_TOPIC, keep, 1000)
        client.wait(lambda: trace and np.allclose(trace[-1][1:], READY, atol=1e-3), "the arm")
        gazebo.slow_down()
        client.wait_until_ready()

        for target in BESIDE, BEYOND:
            trace.clear()
            status = client.reached(client.send(target))
            assert status.state is State.ARRIVED, status.message
            position, pointing = gazebo.hand()
            error = np.linalg.norm(position - target.position)
            times, path = np.array(trace)[:, 0], np.array(trace)[:, 1:]
            clearance = scene_gap(path[::5], list(solids()))
            speed = (np.abs(np.diff(path, axis=0)).T / np.diff(times)).max(axis=1) / PANDA.velocity
            print(
                f"By {status.source} in {np.ptp(times):.1f} s, {1000 * error:.1f} mm off, "
                f"clearance {1000 * clearance:.0f} mm, {speed.max():.0%} of the speed limits"
            )
            assert error < 0.01 and pointing[2] < -np.cos(np.radians(15))
            assert clearance > 0.004 and np.diff(times).max() < 0.05 and speed.max() < 0.5
    assert scene_gap(np.linspace(path[0], path[-1]), list(solids())) <= 0  # it was in the way
