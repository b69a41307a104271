"""Declared shapes: those that stand in the cell, and those that the hand carries."""

import numpy as np
import pytest
from rig import ASIDE, Rig, near, off_table, perturbed
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker, MarkerArray

from mpinets_ros.formats.settings.cell import CellSettings, Workspace
from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.geometry.shapes import MOST_CARRIED, box, cylinder, surface_cloud
from mpinets_ros.perception.body import shape_distances
from mpinets_ros.perception.declared import declared_points
from mpinets_ros.robot.kinematics import SHOULDER, tcp_pose
from mpinets_ros.robot.limits import READY
from mpinets_ros.ros.objects import Objects, read_known, shape_marker

ROBOT = RobotSettings()
GRASP = np.array([0, 0.31, 0, -2.3, 0, 2.61, np.pi / 4])  # the hand points down
LIFTED = np.array([0, -0.1, 0, -2.1, 0, 2.0, np.pi / 4])
CAN = np.array([*tcp_pose(GRASP).position[:2], 0.06])
BELOW = tcp_pose(GRASP).position[2] - CAN[2]  # from the TCP to the can's centre


def held_at(q):
    return (tcp_pose(q).matrix @ [0, 0, BELOW, 1])[:3]


def on_can(observation):
    points = off_table(observation, 0.01)
    return points[shape_distances(points, cylinder(CAN, 0.03, 0.12)) < 0.03]


def approach(rig):
    """The can is seen from afar, and then the open fingers come down around it."""
    seen = on_can(rig.see(ASIDE, can=CAN))
    for q in np.linspace(LIFTED, GRASP, 8):
        observation = rig.see(q, can=CAN)
    return seen, observation


def test_a_can_between_the_open_fingers_is_still_in_the_cloud():
    assert 0.06 < tcp_pose(GRASP).position[2] < 0.11
    seen, between = approach(Rig())
    assert len(seen) > 150 and cKDTree(on_can(between)).query(seen)[0].max() < 0.01


@pytest.mark.field_report("moveit/moveit2/issues/3559")
@pytest.mark.parametrize("seed", range(5))
def test_a_held_object_leaves_the_cloud_and_the_table_stays(seed):
    rig, rng = Rig(), np.random.default_rng(seed)
    if seed > 2:
        rig.pose = perturbed(rig.pose, 0.005, 0.5, rng)
    error = rig.pose.matrix @ np.linalg.inv(rig.true_pose.matrix)
    level = (error @ [*CAN[:2], 0, 1])[2]
    _, before = approach(rig)
    off = rng.normal(size=3)
    declared = cylinder([0, 0, BELOW] + 0.01 * off / np.linalg.norm(off), 0.03, 0.12)
    rig.finger = 0.03
    rig.perception.carry([declared], GRASP)
    after = rig.see(GRASP, can=CAN)
    table = before.scene[near(before, [*CAN[:2], level], 0.08)]
    table = table[
        (table[:, 2] < level + 0.003) & (shape_distances(table, cylinder(CAN, 0.04, 1)) > 0)
    ]
    assert cKDTree(after.scene).query(table)[0].max() < 0.01
    assert not near(after, [*CAN[:2], level + 0.112], 0.1).any()
    for q in np.linspace(GRASP, LIFTED, 8):
        assert not near(rig.see(q, can=held_at(q)), [*CAN[:2], level + 0.312], 0.3).any()


@pytest.mark.field_report("moveit/moveit2/issues/3559")
def test_what_is_fixed_to_the_hand_is_filtered_wherever_the_hand_goes():
    declared, plain = Rig(), Rig()
    declared.perception.carry([box([0.08, 0, -0.05], [0.06] * 3)], READY)
    for q in np.linspace(READY, ASIDE, 8):
        centre = (tcp_pose(q).matrix @ [0.08, 0, -0.05, 1])[:3]
        assert len(off_table(declared.see(q, cube=centre))) == 0
        assert len(off_table(plain.see(q, cube=centre))) > 30


def test_a_carried_object_does_not_eat_what_it_comes_near():
    rig, cube = Rig(), CAN + [0.068, 0, 0]
    seen = rig.see(ASIDE, cube=cube)
    rig.perception.carry([cylinder([0, 0, BELOW], 0.03, 0.12)], ASIDE)
    for q in np.linspace(LIFTED, GRASP, 8):
        close = rig.see(q, can=held_at(q), cube=cube)
    assert cKDTree(close.scene).query(seen.scene[near(seen, cube, 0.035)])[0].max() < 0.01


def test_a_released_object_is_remembered_until_it_is_seen_to_be_gone():
    rig, shape = Rig(), cylinder([0, 0, BELOW], 0.03, 0.12)
    rig.perception.carry([shape], GRASP)
    assert len(on_can(rig.see(GRASP, can=CAN))) == 0
    rig.perception.carry([], GRASP, released=[shape])
    faces = surface_cloud([cylinder(CAN, 0.03, 0.12)])
    for _ in range(5):
        observation = rig.see(GRASP, can=CAN)
    assert cKDTree(observation.scene).query(faces)[0].max() < 0.012
    for _ in range(3):
        observation = rig.see(ASIDE)
    assert len(on_can(observation)) == 0


def test_declared_objects_are_in_the_scene_even_beside_the_arm():
    rig = Rig()
    rig.perception.set_objects([box([0.307, 0, 0.44], [0.06] * 3)])
    assert near(rig.see(), [0.307, 0, 0.44]).sum() > 400
    rig.perception.set_objects([])
    assert len(off_table(rig.see())) == 0


def test_points_well_outside_the_workspace_are_cropped():
    scene = Rig(Workspace(low=(-0.5, -0.3, 0.02), high=(0.6, 0.3, 1))).see().scene
    np.testing.assert_allclose(scene.max(0)[:2], [0.7, 0.4], atol=0.005)


def test_every_declared_face_that_the_arm_could_come_to_has_points():
    rng, workspace = np.random.default_rng(0), np.array([[-0.5, -0.6, 0], [0.8, 0.6, 1.0]])
    for kind in [box, cylinder] * 6:
        centre, size = rng.uniform(-1, 1, 3), rng.choice([0.02, 0.3, 3], 3, replace=False)
        turn = Rotation.from_rotvec(rng.normal(size=3) * rng.choice([0, 1])).as_quat()
        shape = (
            box(centre, size, turn) if kind is box else cylinder(centre, size[0] / 4, size[1], turn)
        )
        faces, points = surface_cloud([shape], 0.03), declared_points([shape], workspace)
        faces = faces[((faces > workspace[0]) & (faces < workspace[1])).all(axis=1)]
        if len(faces):
            assert cKDTree(points).query(faces)[0].max() < 0.007
        assert np.abs(shape_distances(points, shape)).max(initial=0) < 1e-5


@pytest.mark.parametrize("side", [-1, 1])
def test_a_huge_wall_costs_only_its_near_face(side):
    points = declared_points([box([0, side, 0], [19, 0.2, 19])], np.array([[-2] * 3, [2] * 3]))
    assert np.abs(points[:, 1] - 0.9 * side).max() < 1e-5
    assert 1.29 < np.linalg.norm(points - SHOULDER, axis=1).max() < 1.3 and len(points) < 45_000


def send(objects, frame="panda_link0", key=("a", 0), centre=(0.1, 0, 0.2), action=Marker.ADD):
    marker = shape_marker(key, box(centre, [0.02, 0.04, 0.06]), frame)
    marker.action = action
    return objects.apply(MarkerArray(markers=[marker]))


@pytest.mark.parametrize(
    ("frame", "centre"),
    [
        ("hand_tcp", [0.1, 0, 0.2]),
        ("hand", [0.1, 0, 0.0966]),
        ("link8", [0.07071, 0.07071, 0.0966]),
    ],
)
def test_held_shapes_are_known_in_the_frame_of_the_tcp(frame, centre):
    solid = {"center": [0, 0, 0.1], "radius": 0.02, "height": 0.1}
    objects = Objects(ROBOT, CellSettings(obstacles={"post": solid}, attached={"lamp": solid}))
    send(objects, f"panda_{frame}")
    known = read_known(objects.known_message(12.5))
    tcp = ROBOT.tcp_frame
    assert known[:2] == (12.5, {("config", 0): "panda_link0", ("config", 1): tcp, ("a", 0): tcp})
    np.testing.assert_allclose(known.attached, [cylinder([0, 0, 0.1], 0.02, 0.1)])
    np.testing.assert_allclose(known.held[:, :3, 3], [centre], atol=1e-5)
    send(objects, action=Marker.DELETEALL)
    assert list(read_known(objects.known_message(13)).keys) == [("config", 0), ("config", 1)]


def test_only_deleting_a_held_shape_releases_it():
    objects = Objects(ROBOT)
    for frame, counts in ("link0", (1, 0)), ("hand", (0, 1)), ("link0", (1, 0)), ("hand", (0, 1)):
        assert send(objects, f"panda_{frame}") == []
        assert (len(objects.shapes), len(objects.carried)) == counts
    (held,) = objects.carried
    np.testing.assert_array_equal(send(objects, action=Marker.DELETE), [held])
    known = read_known(objects.known_message(3.0))
    assert known[:2] == (3.0, {}) and known.held.shape == known.attached.shape == (0, 4, 4)


def test_shapes_that_the_hand_cannot_carry_are_refused():
    for change, words in ({"key": ("config", 0)}, "kept for"), ({"centre": (0, 0, 2)}, "within"):
        objects = Objects(ROBOT)
        send(objects, "panda_hand", **change)
        assert words in str(objects.fault) and objects.carried == []
    objects = Objects(ROBOT)
    for i in range(MOST_CARRIED + 1):
        assert objects.fault is None
        send(objects, "panda_hand", ("a", i))
    assert "may carry" in str(objects.fault) and len(objects.carried) == MOST_CARRIED
