"""A soak is only worth its checks, so each is made to fail."""

import re
import subprocess
import sys

import numpy as np
import pytest
from trajectory_msgs.msg import JointTrajectory

from mpinets_ros.formats.calibration import read_calibration
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.robot.limits import READY
from mpinets_ros.ros.isolation import CONTROLLER_TOPIC
from mpinets_ros.ros.messages import trajectory_message
from mpinets_ros.ros.node import EVERY
from mpinets_ros.ros.simulation import Simulation
from mpinets_ros.ros.soak.faults import KILLS, NONE, STOP
from mpinets_ros.ros.soak.run import Soak, soak_config
from mpinets_ros.ros.soak.verdict import Record, Trial
from mpinets_ros.sim.cell import Cell
from mpinets_ros.sim.goals import ROOM, Goals

LEAKY = "kept = []\nwhile True: kept.append(int(input()) * b'x'); print(flush=True)"


def test_each_check_of_a_soak_can_fail(simulation_config, tmp_path):
    with Simulation(soak_config(simulation_config, tmp_path, seed=0)) as simulation:
        client, soak = simulation.client, Soak(simulation, seed=0)
        rogue = client.node.create_publisher(JointTrajectory, CONTROLLER_TOPIC, EVERY)
        leaky = simulation.processes.running["leaky"] = subprocess.Popen(
            [sys.executable, "-c", LEAKY], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

        def new_violations(fault, leak=0):
            leaky.stdin.write(b"%d\n" % leak)
            leaky.stdout.readline()
            known = soak.record.violations
            soak.run(fault)
            warming_up = r"memory: the (?!leaky)"
            found = set(soak.record.violations) - set(known)
            return "\n".join(line for line in found if not re.match(warming_up, line))

        schedule = soak.faults.schedule(500)
        assert set(schedule[:200]) == set(soak.faults.strike) and not set(schedule[200:]) & set(
            KILLS
        )
        assert new_violations(NONE) == new_violations(STOP) == ""
        assert [trial.outcome for trial in soak.record.trials] == ["arrived", "stop_requested"]

        def stop_and_creep_on():
            client.trigger("stop")
            simulation.sleep(0.3)
            end = np.array([[simulation.q + np.eye(7)[6] * 0.2, np.zeros(7), np.zeros(7)]])
            message = trajectory_message(client.robot.joint_names, 0, np.ones(1), end)
            message.points[0].velocities = []  # so that it sets off with a jerk
            client.publish(rogue, message)

        soak.faults.strike[STOP] = stop_and_creep_on
        found = new_violations(STOP, leak=20_000_000)
        assert "after the end" in found and "broken limit" in found and "leaky node grew" in found

        simulation.sleep(0.6)
        client.configure("simulator", brakes_on=True)
        simulation.move("intruder", simulation.reports[-1].hand)
        client.wait(lambda: simulation.reports[-1].contacts, "the blow")
        found = new_violations(NONE)
        assert "contact between" in found and "too few arrivals: 1 of 2" in found


def test_a_soak_that_passes_no_obstacle_fails():
    easy = Trial(NONE, "open_loop", False, "arrived", "", 0.0, 0.1)
    assert "past an obstacle" in Record([easy] * 20).violations[0]
    assert Record([easy, easy._replace(blocked=True)] * 10).violations == []


def test_the_calibration_is_off_by_5_mm_and_half_a_degree(simulation_config, camera_pose, tmp_path):
    path = soak_config(simulation_config, tmp_path, seed=3).perception.calibration
    believed = read_calibration(path, "panda_link0").pose
    error = Pose.from_matrix(np.linalg.inv(camera_pose.matrix) @ believed.matrix)
    assert np.linalg.norm(error.position) == pytest.approx(0.005, abs=2e-5)
    sine = np.linalg.norm(error.quaternion_xyzw[:3])
    assert np.degrees(2 * sine) == pytest.approx(0.5, abs=0.002)


def test_goals_are_clear_and_a_fair_share_lie_past_an_obstacle(tabletop):
    goals, q, blocked = Goals(tabletop, np.random.default_rng(0)), READY, 0
    for k in range(16):
        start, q = q, goals.draw(q, past_obstacle=k % 2)
        blocked += goals.is_blocked(start, q)
        there = Cell(tabletop.model_copy(update={"start": q.tolist()}), {}, []).report()
        assert there.clearance > ROOM
    assert blocked >= 4
