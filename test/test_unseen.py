"""The map of unseen space."""

import weakref

import numpy as np
import pytest
from rig import ASIDE, FRONT, Rig, looking, render
from scipy.ndimage import binary_dilation

from mpinets_ros.geometry.field import ORIGIN
from mpinets_ros.geometry.shapes import box, surface_cloud
from mpinets_ros.geometry.unseen import SIDE
from mpinets_ros.robot.kinematics import body_poses, tcp_pose
from mpinets_ros.robot.limits import READY
from mpinets_ros.robot.surface import robot_points
from mpinets_ros.ros import clouds
from mpinets_ros.ros.messages import header

CRATE = np.array([0.6, 0.2, 0.1])
TOP = CRATE + [0, 0, 0.06]
SHADOW = TOP + 0.17 * (TOP - FRONT.position) / np.linalg.norm(TOP - FRONT.position)
TABLE = np.mgrid[0.4:0.9:0.013, -0.5:0.5:0.013, 0.01:0.02].reshape(3, -1).T


def at(unseen, points):
    return unseen[tuple(((np.array(points) - ORIGIN) // SIDE).astype(int).T)]


def test_what_is_seen_through_is_known_and_the_rest_is_not():
    unseen = Rig().survey(ASIDE, crate=CRATE)
    assert not at(unseen, [[0.6, -0.2, 0.3], [0.8, 0.2, 0.1], CRATE + [0, 0, 0.11]]).any()
    assert at(unseen, [CRATE, SHADOW, [0.5, 0, -0.1], [1.0, -1.0, 1.3]]).all()
    sent = clouds.read_unseen(clouds.unseen_message(unseen, header(1.0)))
    np.testing.assert_array_equal(sent, unseen)


def test_a_centimetre_above_a_noisy_table_or_beside_a_seen_face_is_known():
    rig = Rig()
    for _ in range(3):
        assert not at(rig.survey(ASIDE), TABLE).any()
    beside = surface_cloud([box(CRATE, [0.21, 0.19, 0.19])])
    assert not at(rig.survey(ASIDE, crate=CRATE), beside[beside[:, 0] > CRATE[0] + 0.1]).any()


def test_a_new_object_casts_a_shadow_until_it_is_taken_away():
    rig = Rig()
    for solids, hidden in ({}, False), ({"crate": CRATE}, True), ({}, False):
        assert at(rig.survey(ASIDE, **solids), [CRATE, SHADOW]).tolist() == [hidden] * 2


def test_space_stays_known_while_the_arm_hides_it_or_it_is_out_of_view():
    rig, clear = Rig(), np.array([1.7, 0.7, 0, -1.5, 0, 2.1, 0.8])
    wrist = body_poses(READY)[6, :, 3]
    behind = wrist + 0.7 * (wrist - FRONT.position)
    assert at(Rig().survey(READY), behind)
    before = rig.survey(clear)
    for q in np.linspace(clear, READY, 6):
        unseen = rig.survey(q)
    assert not at(unseen, behind) and (unseen & ~before).sum() < 0.001 * (~before).sum()
    rig.pose = rig.true_pose = looking([0.7, -0.3, 0.6], at=[0.7, -0.6, 0])
    assert not at(rig.survey(READY), behind)


def test_a_pixel_with_no_reading_is_unknown():
    plain = render(ASIDE)
    dark = plain * ~binary_dilation(np.abs(render(ASIDE, crate=CRATE) - 1.0 * plain) > 30)
    rig, states = Rig(), []
    for depth in dark, plain, dark, plain, dark, dark:  # one round of it is only a flicker
        rig.observe(depth, ASIDE, after=0.25)
        states.append(at(rig.perception.survey(), TOP))
    assert states == [True, False, False, False, False, True]


def test_one_camera_s_shadow_is_known_only_while_another_sees_into_it():
    rig, side = Rig(cameras={"side": {"depth_topic": "/side"}}), looking([0.3, -1.2, 0.9])
    for solids, hidden in ({}, False), ({"crate": CRATE}, True):
        rig.add(render(ASIDE, side, **solids), side, ASIDE, camera=1)
        assert at(rig.survey(ASIDE, **solids), [CRATE, SHADOW]).tolist() == [hidden, False]


@pytest.mark.parametrize("seed", range(3))
def test_a_resting_arm_and_its_load_are_never_in_unseen_space(seed):
    rig, rng = Rig(), np.random.default_rng(seed)
    rig.perception.carry([box([0, 0, 0.1], [0.05, 0.1, 0.15])], READY)
    for q in READY + rng.uniform(-0.5, 0.5, (4, 7)):
        rig.finger, tcp = rng.uniform(0, 0.04), tcp_pose(q).matrix
        unseen = rig.survey(q, board=[0.9, 0.45, 0.8] if rng.random() < 0.5 else [0, 0, -2])
        load = surface_cloud([box([0, 0, 0.1], [0.05, 0.1, 0.15])]) @ tcp[:3, :3].T + tcp[:3, 3]
        assert not at(unseen, np.r_[robot_points(q, rig.finger), load]).any()


def test_swept_space_is_known_only_once_the_arm_rests_and_then_at_once():
    rig, hidden = Rig(), {"board": [0.8, 0.1, 0.5]}
    rig.survey(**hidden)
    way = READY + np.outer(np.arange(60) * 0.005, np.eye(7)[0])  # the hand creeps at 5 cm/s
    for earlier, q in zip(way, way[3:]):
        unseen = rig.survey(q, after=1 / 30, earlier=earlier, **hidden)
    swept = np.r_[robot_points(way[30], 0.04), robot_points(q, 0.04)]
    assert at(unseen, swept).sum() > 200
    assert not at(rig.survey(q, after=1 / 30, **hidden), swept).any()
    assert not at(rig.survey(READY, **hidden), swept).any()


def test_a_new_map_comes_a_few_times_a_second_and_none_outlives_a_clock_jump():
    rig, maps = Rig(), []
    for _ in range(31):
        rig.see(ASIDE)
        maps.append(rig.perception.survey())
    assert maps[0] is not None and sum(unseen is not None for unseen in maps) == 4
    known = robot_points(ASIDE, 0.04)
    assert at(rig.survey(READY, after=-50, board=[0.8, 0.1, 0.5]), known).any()


def test_a_map_that_is_forgotten_is_freed_at_once():
    rig = Rig()
    rig.survey(ASIDE)
    rig.perception.survey()  # begins a round
    survey = weakref.ref(rig.perception._survey)
    rig.perception.forget()
    assert survey() is None
