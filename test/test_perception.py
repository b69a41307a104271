"""Perception on rendered depth images of the real meshes."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from mpinets_ros.formats.settings.perception import PerceptionSettings
from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.geometry.shapes import box
from mpinets_ros.perception.depth import Intrinsics, deproject
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.frames import WAITING, FrameQueue
from mpinets_ros.perception.joints import JointHistory
from mpinets_ros.perception.pipeline import Perception
from mpinets_ros.robot.hulls import distance_to_robot
from mpinets_ros.robot.kinematics import body_poses
from mpinets_ros.robot.limits import READY
from mpinets_ros.sim.camera import DepthCamera
from mpinets_ros.sim.model import INTRINSICS, build_spec, mujoco, posed
from mpinets_ros.sim.scene import Scene

ROBOT = RobotSettings()
CUBE, AWAY = np.array([0.05, -0.3, 0.3]), [0, 0, -2]
ASIDE = READY + np.eye(7)[0] * 1.2


class Rig:
    """The table with a 6 cm cube that can be put anywhere, a camera, and perception."""

    def __init__(self, tabletop, camera_pose):
        solids = {name: tabletop.solids[name].model_dump() for name in ("floor", "wall", "table")}
        solids["cube"] = {"center": AWAY, "size": [0.06] * 3, "speed": 1}
        scene = Scene(format_version=1, solids=solids)
        self.model = build_spec(scene, camera_pose).compile()
        self.data, self.camera = posed(self.model, scene), DepthCamera(self.model, 0.001, seed=0)
        self.true_pose = camera_pose

    def reset(self, **settings):
        self.perception, self.time = Perception(PerceptionSettings(**settings)), 100.0
        self.pose = self.true_pose

    def depth(self, q=READY, cube=AWAY):
        self.data.qpos[:7], self.data.mocap_pos[0] = q, cube
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_camlight(self.model, self.data)
        return self.camera.capture(self.data)

    def observe(self, depth, q=READY, after=1 / 30):
        self.time += after
        points = deproject(depth, INTRINSICS, 0.001)
        return self.perception.observe(self.time, points, self.pose, q, 0.04)

    def see(self, q=READY, cube=AWAY, after=1 / 30):
        return self.observe(self.depth(q, cube), q, after)


@pytest.fixture(scope="module")
def shared_rig(tabletop, camera_pose):
    rig = Rig(tabletop, camera_pose)
    yield rig
    rig.camera.close()


@pytest.fixture
def rig(shared_rig):
    shared_rig.reset()
    return shared_rig


def near(observation, centre, reach=0.045):
    return np.abs(observation.scene - centre).max(axis=1) < reach


def off_table(observation):
    return observation.scene[observation.scene[:, 2] > 0.04]


def test_a_cube_is_where_it_stands_and_the_arm_is_gone(rig):
    observation = rig.see(cube=[0.6, 0.2, 0.3])
    offsets = np.abs(off_table(observation) - [0.6, 0.2, 0.3]).max(axis=1)
    assert len(offsets) > 120 and np.abs(offsets - 0.03).max() < 0.005
    assert observation.scene.dtype == np.float32 and not observation.ages.any()
    np.testing.assert_array_equal(observation.viewpoint, rig.pose.position)
    assert distance_to_robot(observation.robot, READY, 0.04, 0.1).max() < 0.001


def test_the_scene_is_cropped_and_at_most_a_centimetre_apart(rig):
    scene = rig.see().scene
    assert np.linalg.norm(scene - [0, 0, 0.333], axis=1).max() <= 1.3
    table = np.random.default_rng(0).uniform([0.4, -0.3, 0], [0.8, 0.3, 0], (2000, 3))
    assert cKDTree(scene).query(table)[0].max() < 0.01 / np.sqrt(2)


def test_the_target_is_a_hand_at_the_goal(rig):
    assert len(rig.see().target) == 0
    rig.perception.target = Pose([0.5, 0.1, 0.2], [1, 0, 0, 0])
    observation = rig.see()
    assert observation.target[:, 2].min() == pytest.approx(0.195, abs=0.01)
    assert not near(observation, [0.5, 0.1, 0.25], 0.1).any()


def test_a_moving_arm_leaves_no_points_despite_a_poor_calibration(rig):
    rng = np.random.default_rng(0)
    for _ in range(4):
        rig.reset()
        shift, axis = (v / np.linalg.norm(v) for v in rng.normal(size=(2, 3)))
        turn = Rotation.from_rotvec(np.radians(0.5) * axis) * Rotation.from_quat(
            rig.pose.quaternion_xyzw
        )
        rig.pose = Pose(rig.pose.position + 0.01 * shift, turn.as_quat())
        for q in np.linspace(READY, ASIDE, 4):
            assert len(off_table(rig.see(q))) == 0


def test_a_box_five_centimetres_from_the_arm_is_kept(rig):
    observation = rig.see(cube=[0.42, 0, 0.56])
    gaps = distance_to_robot(off_table(observation), READY, 0.04, 0.2)
    assert len(gaps) > 120 and gaps.min() < 0.06


def test_what_the_arm_hides_is_remembered_with_its_age(rig):
    hiding, clear = READY, np.array([1.7, 0.7, 0, -1.5, 0, 2.1, 0.8])
    wrist = body_poses(hiding)[6, :, 3]
    behind = wrist + 0.7 * (wrist - rig.pose.position)
    assert near(rig.see(hiding, behind), behind).sum() < 10
    seen = rig.see(clear, behind)
    for q in np.linspace(clear, hiding, 30):
        rig.see(q, behind)
    hidden = rig.see(hiding, behind, after=100.0)
    cube = near(hidden, behind)
    assert cube.sum() > 50  # and below, to within the noise: 5 mm at this range
    assert cKDTree(hidden.scene[cube]).query(seen.scene[near(seen, behind)])[0].max() < 0.02
    assert np.median(hidden.ages[cube]) == pytest.approx(100, abs=1)


def test_a_surface_survives_the_hand_coming_close(rig):
    cube = [0.307, 0, 0.44]  # 8 mm under the fingertips
    seen = rig.see(ASIDE, cube)
    for q in np.linspace(ASIDE, READY, 30):
        close = rig.see(q, cube)
    assert cKDTree(close.scene).query(seen.scene[near(seen, cube)])[0].max() < 0.01
    rig.reset()
    assert cKDTree(rig.see(READY, cube).scene).query(seen.scene[near(seen, cube)])[0].max() > 0.015


def test_what_is_taken_away_clears_in_three_frames(rig):
    for y in np.linspace(0.2, 0.5, 20):
        observation = rig.see(cube=[0.6, y, 0.3])
    assert off_table(observation)[:, 1].min() > 0.42
    assert [len(off_table(rig.see())) > 0 for _ in range(3)] == [True, True, False]


def test_no_reading_is_not_free_space_but_is_forgotten_in_the_end(rig):
    cube = [0.6, 0.2, 0.3]
    before = rig.depth(cube=cube)
    dark = before * ~binary_dilation(np.abs(before.astype(int) - rig.depth()) > 200, iterations=6)
    count = near(rig.observe(before), cube).sum()
    for _ in range(29):
        assert near(rig.observe(dark, after=1), cube).sum() == count > 100
    assert not near(rig.observe(dark, after=2), cube).any()


def test_memory_does_not_outlive_a_clock_jump(rig):
    rig.see(ASIDE)
    assert rig.see(READY).ages.any()
    assert not rig.see(READY, after=-50).ages.any()


def test_noise_does_not_pile_up(rig):
    rng, counts = np.random.default_rng(0), []
    for _ in range(60):
        depth = rig.depth()
        depth.flat[rng.integers(depth.size, size=30)] = rng.uniform(800, 2500, size=30)
        observation = rig.observe(depth)
        counts.append(len(observation.scene))
        assert len(off_table(observation)) == 0
    assert counts[-1] < 1.25 * counts[0] and counts[-1] < 1.03 * counts[30]


def test_a_rod_one_pixel_wide_is_not_noise(rig):
    depth = rig.depth()
    depth[100:200, 500] = 1000
    assert np.ptp(off_table(rig.observe(depth)), axis=0).max() > 0.15


def test_declared_objects_are_in_the_scene_even_beside_the_arm(rig):
    rig.perception.set_objects([box([0.307, 0, 0.44], [0.06] * 3)])
    assert near(rig.see(), [0.307, 0, 0.44]).sum() > 400
    rig.perception.set_objects([])
    assert len(off_table(rig.see())) == 0


@pytest.mark.parametrize(
    "damage", [lambda d: 0 * d, lambda d: d * (d < 1100), lambda d: d * 1000.0]
)
def test_a_blind_camera_is_a_fault(rig, damage):
    with pytest.raises(Fault) as raised:
        rig.observe(damage(rig.depth()))
    assert raised.value.reason == "camera_blind"


def test_deprojection_follows_the_pinhole_and_rep_117():
    depth = np.array([[2.0, 0.0, np.nan], [-np.inf, np.inf, 1.0]])
    points = deproject(depth, Intrinsics(3, 2, 10, 20, 1, 0.5))
    np.testing.assert_allclose(points[[0, 5]], [[-0.2, -0.05, 2], [0.1, 0.025, 1]], rtol=1e-6)
    assert np.isnan(points[1:4]).all() and points[4, 2] > 10


def history(stamps):
    joints = JointHistory(ROBOT)
    for stamp in stamps:
        joints.add(stamp, ROBOT.joint_names + ROBOT.finger_names, [stamp] * 7 + [0.03] * 2)
    return joints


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
