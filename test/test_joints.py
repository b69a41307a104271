"""Joint states by name and by time, and their pairing with frames."""

import numpy as np
import pytest

from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.frames import WAITING, FrameQueue
from mpinets_ros.perception.joints import JointHistory
from mpinets_ros.robot.limits import READY

ROBOT = RobotSettings()


def history(stamps):
    joints = JointHistory(ROBOT)
    for stamp in stamps:
        joints.add(stamp, ROBOT.joint_names + ROBOT.finger_names, [stamp] * 7 + [0.03] * 2)
    return joints


@pytest.mark.field_report("NVIDIA-ISAAC-ROS/isaac_ros_cumotion/issues/65")
def test_joints_are_read_by_name_from_any_mix_of_messages():
    joints, order = JointHistory(ROBOT), np.random.default_rng(0).permutation(7)
    joints.add(1.0, ["wheel"] + [ROBOT.joint_names[j] for j in order], [9, *READY[order]])
    with pytest.raises(Fault, match="panda_finger_joint1"):
        joints.require()
    joints.add(1.5, ROBOT.finger_names, [0.02, 0.02])
    joints.add(2.0, ROBOT.joint_names[:6], READY[:6])
    joints.add(2.0, ROBOT.joint_names, READY * np.nan)
    q, finger = joints.require()
    assert (q.tolist(), finger, joints.stamp) == (READY.tolist(), 0.02, 1.0)


@pytest.mark.field_report("NVIDIA-ISAAC-ROS/isaac_ros_cumotion/issues/65")
def test_nine_joints_are_read_in_any_order():
    rng, joints = np.random.default_rng(0), JointHistory(ROBOT)
    names, positions = np.array(ROBOT.joint_names + ROBOT.finger_names), np.r_[READY, 0.01, 0.01]
    for stamp in range(20):
        order = rng.permutation(9)
        joints.add(stamp, names[order].tolist(), positions[order])
        q, finger = joints.require()
        assert (q.tolist(), finger) == (READY.tolist(), 0.01)


def test_the_fingers_go_stale_after_a_second_unless_they_are_fixed():
    joints, fixed = history([1.0]), JointHistory(RobotSettings(fixed_finger=0.02))
    joints.add(1.9, ROBOT.joint_names, READY)
    assert joints.require().finger == 0.03
    for each in joints, fixed:
        each.add(2.1, ROBOT.joint_names, READY)
    assert fixed.require().finger == 0.02
    with pytest.raises(Fault, match=r"finger_joint1 are 1\.1 s apart"):
        joints.require()


def test_joints_are_interpolated_but_never_guessed():
    joints = history([1.0, 1.1, 1.6])
    assert joints.at(1.025) == pytest.approx([1.025] * 7)
    assert joints.at(0.99) is joints.at(1.3) is joints.at(1.61) is None
    assert history([5.0, 5.1, 1.0]).stamp == 1.0


def test_a_frame_gets_the_joints_of_its_own_stamp_and_old_frames_are_dropped():
    joints = history(np.arange(1.0, 1.205, 0.01))
    frames = FrameQueue(joints)
    for stamp in 1.05, 1.104, 1.25:
        frames.add(stamp, f"at {stamp}")
    stamp, frame, arm = frames.pop()
    assert frame == "at 1.104" and arm.q == pytest.approx([stamp] * 7)
    frames.add(1.104, "a repeat")
    assert frames.pop() is None
    joints.add(1.26, ROBOT.joint_names, READY)
    assert frames.pop()[1] == "at 1.25"


@pytest.mark.parametrize(("skew", "words"), [(15, "ahead of"), (-15, "behind")])
def test_skewed_camera_stamps_are_reported(skew, words):
    frames = FrameQueue(history([100.0, 100.1]))
    for k in range(WAITING):
        frames.add(100 + skew + k / 100, k)
    with pytest.raises(Fault, match=f"s {words}"):
        frames.pop()
