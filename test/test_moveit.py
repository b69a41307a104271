import sys

import numpy as np
import pytest
from bench import Bench
from diagnostic_msgs.msg import DiagnosticStatus
from doubles import moveit_double as double
from geometry_msgs.msg import Point
from scipy.spatial.transform import Rotation
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.geometry.shapes import CYLINDER, UPRIGHT, box
from mpinets_ros.perception.fault import Fault
from mpinets_ros.robot.limits import READY
from mpinets_ros.ros import messages, moveit_node
from mpinets_ros.ros.moveit.shapes import scene_markers
from mpinets_ros.ros.node import EVERY, LATCHED
from mpinets_ros.ros.objects import Objects, shape_marker

ROBOT, HERE = RobotSettings(), Pose((0, 0, 0), UPRIGHT)
CUBE = double.SolidPrimitive(type=1, dimensions=[0.1, 0.1, 0.1])


def thing(name, shape, pose=HERE, offset=HERE, frame="panda_link0"):
    pose, offset = (messages.pose_message(x, messages.header(0)).pose for x in (pose, offset))
    kinds = {double.SolidPrimitive: "primitive", double.Mesh: "mesh", double.Plane: "plane"}
    kind = kinds[type(shape)]
    shapes = {kind + ("es" if kind == "mesh" else "s"): [shape], f"{kind}_poses": [offset]}
    return double.CollisionObject(header=messages.header(0, frame), id=name, pose=pose, **shapes)


def held(thing):
    return double.Attached(link_name=thing.header.frame_id, object=thing)


def no_tf(parent, child):
    raise Fault("no_transform", f"TF cannot place '{child}'.")


def passed_on(world=(), attached=(), lookup=no_tf):
    """What perception makes of a scene."""
    scene, objects = double.Scene(), Objects(ROBOT)
    scene.world.collision_objects = world
    scene.robot_state.attached_collision_objects = [held(each) for each in attached]
    objects.apply(MarkerArray(markers=list(scene_markers(scene, ROBOT, lookup).values())))
    return objects


def holds(shape, points):
    local, half = np.abs((points - shape[:3, 3]) @ shape[:3, :3]), shape[3, :3] + 1e-9
    within_radius = np.hypot(*local.T[:2]) <= half[0] if shape[3, 3] == CYLINDER else True
    return (local <= half).all(axis=1) & within_radius


@pytest.mark.parametrize("seed", range(5))
def test_every_kind_of_shape_is_tightly_enclosed_where_it_stands(seed):
    random = np.random.default_rng(seed)
    pose, offset, base = (
        Pose(random.uniform(-0.4, 0.4, 3), Rotation.random(random_state=random).as_quat())
        for _ in range(3)
    )
    cube = random.uniform(-1, 1, (2000, 3))
    radius = np.hypot(*cube.T[:2])
    vertices = (cube + 2) * (0.1, 0.2, 0)
    cases = [
        (double.SolidPrimitive(type=1, dimensions=[0.2, 0.4, 0.6]), cube * (0.1, 0.2, 0.3)),
        (double.SolidPrimitive(type=2, dimensions=[0.1]), 0.1 * cube[(cube**2).sum(1) < 1]),
        (double.SolidPrimitive(type=3, dimensions=[0.6, 0.1]), cube[radius < 1] * (0.1, 0.1, 0.3)),
        (
            double.SolidPrimitive(type=4, dimensions=[0.2, 0.3]),
            cube[2 * radius < 1 - cube[:, 2]] * (0.3, 0.3, 0.1),
        ),
        (double.Mesh(vertices=[Point(x=x, y=y, z=z) for x, y, z in vertices.tolist()]), vertices),
    ]
    matrix = base.matrix @ pose.matrix @ offset.matrix
    for shape, points in cases:
        world = [thing("it", shape, pose, offset, "world")]
        (enclosing,) = passed_on(world, lookup=lambda *_: base).shapes
        assert holds(enclosing, points @ matrix[:3, :3].T + matrix[:3, 3]).all()
        assert (2 * enclosing[3, :3] < 1.5 * np.ptp(points, axis=0) + 0.003).all()


def test_planes_and_huge_boxes_are_kept_wherever_the_arm_could_meet_them():
    around = np.random.default_rng(0).uniform(-0.75, 0.75, (500, 3)) + (0, 0, 0.333)
    for coef in (0, 0, 2, 0.1), (1, 1, 1, -1), (-1, 0, 0, 0.7):
        normal = np.array(coef[:3], float)
        on_it = around - np.outer(around @ normal + coef[3], normal) / (normal @ normal)
        (sheet,) = passed_on([thing("plane", double.Plane(coef=coef))]).shapes
        assert holds(sheet, on_it).all() and not holds(sheet, on_it + 0.01 * normal).any()
    floor = double.SolidPrimitive(type=1, dimensions=[40, 20, 0.1])
    (slab,) = passed_on([thing("floor", floor, Pose((19.7, 5, -0.05), UPRIGHT))]).shapes
    assert (holds(slab, around * (1, 1, 0)) == (around[:, 0] > -0.3)).all()


def test_attached_objects_ride_on_the_hand():
    ahead = Pose((0, 0, 0.2), UPRIGHT)
    (on_hand,) = passed_on(attached=[thing("can", CUBE, ahead, frame="panda_hand")]).carried
    np.testing.assert_allclose(on_hand[:3, 3], (0, 0, 0.2 - 0.1034), atol=1e-9)
    finger = [thing("pad", CUBE, frame="panda_leftfinger")]
    (on_finger,) = passed_on(attached=finger, lookup=lambda *_: ahead).carried
    np.testing.assert_allclose(on_finger[:3, 3], ahead.position, atol=1e-9)


@pytest.mark.parametrize(
    "scene",
    [
        {"world": [thing("it", CUBE, frame="world")]},
        {"world": [thing("it", double.SolidPrimitive(type=5))]},
        {"world": [thing("it", double.Plane(coef=[0, 0, 0, 1]))]},
        {"world": [thing("it", double.SolidPrimitive(type=2, dimensions=[9.0]))]},
        {"attached": [thing("it", CUBE, frame="panda_link3")], "lookup": lambda *_: HERE},
    ],
)
def test_what_cannot_be_passed_on_holds_the_arm(scene):
    assert "'moveit/it' is refused" in str(passed_on(**scene).fault)


class Cell:
    """The moveit node, with perception's own store of objects and a stand-in for the policy."""

    def __init__(self, bench, moveit):
        self.wait, self.moveit, self.verdicts = bench.wait, moveit, []
        self.node, peer = bench.add(moveit_node.MoveItNode()), bench.node("peer")
        self._known = peer.create_publisher(MarkerArray, "known_objects", LATCHED)
        self._plans = peer.create_publisher(JointTrajectory, "plan", LATCHED)
        peer.create_subscription(MarkerArray, "objects", self.apply, EVERY)
        peer.create_subscription(DiagnosticStatus, "verdict", self.verdicts.append, EVERY)
        self.wait(self.node._verdicts.get_subscription_count)
        self.restart_perception()

    def restart_perception(self):
        self.objects = Objects(ROBOT)
        self._known.publish(self.objects.known_message(0))

    def apply(self, message):
        self.objects.apply(message)
        self._known.publish(self.objects.known_message(0))

    def heights(self):
        return sorted(round(shape[2, 3], 6) for shape in self.objects.shapes)

    def verdict(self, names=ROBOT.joint_names):
        states = np.zeros((101, 3, 7))
        states[:, 0] = np.linspace(READY, READY + 1, 101)
        count = len(self.verdicts)
        stamp = 12.5 + count
        self._plans.publish(messages.trajectory_message(names, stamp, np.arange(101) / 10, states))
        (verdict,) = self.wait(lambda: self.verdicts[count:], "a verdict")
        assert messages.read_values(verdict) == {"plan_id": f"{stamp:.9f}"}
        return verdict.level == DiagnosticStatus.OK, verdict.message


@pytest.fixture(params=["move_group", "moveit_py"])
def cell(request, monkeypatch):
    monkeypatch.setattr(moveit_node, "PERIOD", 0.01)
    with Bench(monkeypatch, backend=request.param) as bench:
        cell = Cell(bench, double.MoveIt(monkeypatch, ROBOT.joint_names))
        yield cell
        cell.node.finish()
    for name in "tf2_ros", f"mpinets_ros.ros.moveit.{request.param}":  # they hold the doubles
        del sys.modules[name]


def test_objects_follow_the_scene_and_outlive_a_restart_of_perception(cell):
    world, state = cell.moveit.scene.world, cell.moveit.scene.robot_state
    shape = box((1, 0, 0.9), (0.1, 0.1, 0.1))
    earlier = [shape_marker((ns, 0), shape, "panda_link0") for ns in ("moveit/stale", "script")]
    cell.apply(MarkerArray(markers=earlier))
    for z in 0.1, 0.2:
        world.collision_objects = [thing("can", CUBE, Pose((0.5, 0, z), UPRIGHT))]
        cell.wait(lambda z=z: cell.heights() == [z, 0.9], "the can, and what the script sent")
    cell.restart_perception()
    cell.wait(lambda: cell.heights() == [0.2], "the can again")
    world.collision_objects = []
    state.attached_collision_objects = [held(thing("can", CUBE, frame="panda_hand"))]
    cell.wait(lambda: cell.objects.carried and not cell.objects.shapes, "the can in the hand")
    state.attached_collision_objects = [held(thing("can", CUBE, frame="panda_link3"))]
    assert cell.verdict() == (
        False,
        "'moveit/can' cannot be passed on: nothing can ride on panda_link3",
    )
    cell.wait(lambda: cell.objects.fault, "the refusal")
    state.attached_collision_objects = []
    cell.wait(lambda: not (cell.objects.fault or cell.objects.carried), "an empty cell")


def test_every_state_of_a_plan_is_checked_with_what_is_held_and_then_shown(cell):
    moveit = cell.moveit
    moveit.collides = lambda q, holding: holding and abs(q["panda_joint1"] - 0.37) < 0.001
    assert cell.verdict() == (True, "MoveIt passed all 101 states.")
    checked = [list(state.values()) for state in moveit.checked]
    np.testing.assert_allclose(checked, np.linspace(READY, READY + 1, 101))
    (shown,) = moveit.shown
    assert shown.model_id == "panda" and len(shown.trajectory[0].joint_trajectory.points) == 101

    can = held(thing("can", CUBE, frame="panda_hand"))
    moveit.scene.robot_state.attached_collision_objects = [can]
    passed, sentence = cell.verdict()
    assert not passed and "3.7 s into the path" in sentence
    other = RobotSettings(prefix="fr3_").joint_names
    assert cell.verdict(other) == (False, "MoveIt's robot has no joint fr3_joint1.")


@pytest.mark.parametrize("cell", ["move_group"], indirect=True)
@pytest.mark.parametrize("trouble", [{"running": False}, {"hung": True}])
def test_without_move_group_plans_fail_and_its_objects_stay(cell, trouble, monkeypatch):
    cell.moveit.scene.world.collision_objects = [thing("can", CUBE)]
    cell.wait(cell.heights)
    monkeypatch.setattr("mpinets_ros.ros.moveit.move_group.PATIENCE", 0.05)
    vars(cell.moveit).update(trouble)
    assert cell.verdict() == (False, "move_group does not answer on /get_planning_scene.")
    assert cell.heights() == [0]


def test_without_moveit_the_node_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "moveit_msgs", None)
    with Bench(monkeypatch), pytest.raises(ValueError, match="backend needs MoveIt"):
        moveit_node.MoveItNode()
