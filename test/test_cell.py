"""Planning for a real cell: either arm, a workspace, loads, straight legs and unseen space."""

import judge
import numpy as np
import pytest

from mpinets_ros import Planner, PlanningError, Pose, box, cylinder
from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.geometry.field import ORIGIN
from mpinets_ros.geometry.shapes import surface_cloud
from mpinets_ros.geometry.unseen import SHAPE, SIDE
from mpinets_ros.perception.observation import Observation
from mpinets_ros.robot.kinematics import body_poses, tcp_pose
from mpinets_ros.robot.limits import FR3, PANDA, READY
from mpinets_ros.robot.surface import robot_points

DOWN = (1, 0, 0, 0)
TABLE, WALL = box((0.3, 0, -0.02), (1.4, 1.4, 0.04)), box((0.55, 0, 0.12), (0.4, 0.02, 0.24))
LEFT, RIGHT = Pose((0.5, 0.3, 0.1), DOWN), Pose((0.5, -0.3, 0.1), DOWN)
CLOUD, NOTHING = surface_cloud([TABLE, WALL]), np.empty((0, 3))
CAN = cylinder((0, 0, 0.04), 0.03, 0.12)  # in the TCP's frame; at LEFT it stands on the table


@pytest.fixture(scope="module")
def planner():
    return Planner(margin=0.015, time_limit=60)


@pytest.fixture(scope="module")
def left(planner):
    return planner.ik(LEFT)[0]


def reason_of(call, *arguments, **options):
    with pytest.raises(PlanningError) as error:
        call(*arguments, **options)
    return error.value.reason


def hand_way(trajectory):
    return np.array([tcp_pose(q).position for q in judge.sampled(trajectory)])


def carried_along(trajectory, shape):
    """The shape's pose in the base frame, all along."""
    local = np.vstack([shape[:3], (0, 0, 0, 1)])
    return np.array([tcp_pose(q).matrix @ local for q in judge.sampled(trajectory)])


def carried_gap(trajectory, shape, other):
    solids = judge.solid(shape), judge.solid(other)
    return min(
        judge.distance(solids[0], pose, solids[1], other)
        for pose in carried_along(trajectory, shape)
    )


@pytest.mark.field_report("frankarobotics/franka_ros2/issues/34")
@pytest.mark.parametrize(
    ("prefix", "limits"), [("panda_", PANDA), ("fer_", PANDA), ("fr3_", FR3), ("left_fr3_", FR3)]
)
def test_each_prefix_keeps_its_own_limits(prefix, limits):
    planner = Planner(robot=RobotSettings(prefix=prefix).model, time_limit=60)
    other, rng, moves = FR3 if limits is PANDA else PANDA, np.random.default_rng(0), 0
    for _ in range(12):  # to a joint's limit, at full speed
        goal, (side, joint) = READY.copy(), rng.choice([(0, 0), (1, 0), (0, 4), (1, 5), (0, 6)])
        goal[joint] = limits.bounds[side, joint]
        for ends in (READY, goal), (goal, tcp_pose(READY)):
            judge.assert_within_limits(judge.sampled(planner.plan(*ends, NOTHING), 0.001), limits)
        moves += not ((goal > other.lower) & (goal < other.upper)).all()
    assert moves
    foreign = READY.copy()
    foreign[5] = 0.3 if limits is FR3 else 4.0
    with pytest.raises(ValueError, match="joint 6"):
        planner.plan(READY, foreign, NOTHING)


def test_no_part_leaves_the_workspace(planner):
    low, high = np.array([[-0.3, -0.7, -0.05], [0.6, 0.7, 1.0]])
    start, goal = (np.array([side * 0.9, 0.3, 0, -1.7, 0, 2, 0.8]) for side in (1, -1))

    def room(trajectory):
        points = np.vstack([robot_points(q, 0.04) for q in judge.sampled(trajectory, 0.05)])
        return min((points - low).min(), (high - points).min())

    boxed = Planner(fallback=False, workspace=(low, high), margin=0.015, time_limit=60)
    assert room(planner.plan(start, goal, NOTHING)) < 0
    assert room(boxed.plan(start, goal, NOTHING)) > 0.014
    assert reason_of(boxed.plan, start, Pose((0.7, 0, 0.3), DOWN), NOTHING) == "outside_workspace"
    assert reason_of(boxed.plan, start * (0, *[1] * 6), goal, NOTHING) == "start_in_collision"
    with pytest.raises(ValueError, match="low and a high corner"):
        Planner(workspace=(high, low))


@pytest.mark.field_report("moveit/moveit2/issues/3559")
@pytest.mark.parametrize("kind", ["held", "attached"])
def test_what_the_hand_carries_is_kept_clear(planner, kind):
    start, target = planner.ik(Pose((0.5, 0.3, 0.22), DOWN))[0], Pose((0.5, -0.3, 0.22), DOWN)
    pole = box((0, 0, 0.08), (0.05, 0.03, 0.2))
    assert carried_gap(planner.plan(start, target, CLOUD), pole, WALL) < 0
    loaded = planner.plan(start, target, CLOUD, **{kind: pole})
    assert min(carried_gap(loaded, pole, shape) for shape in (TABLE, WALL)) > 0.01


def test_noise_in_later_clouds_does_not_block_a_plan_that_passes_close(planner):
    rng = np.random.default_rng(0)
    for height in np.linspace(0.12, 0.26, 8):
        start = planner.ik(Pose((0.5, 0.3, height), DOWN))[0]
        plan = planner.plan(start, Pose((0.5, -0.3, height), DOWN), CLOUD, held=CAN)
        for _ in range(3):
            assert planner.is_clear(plan, CLOUD + rng.uniform(-0.002, 0.002, CLOUD.shape))


def test_what_the_hand_carries_keeps_off_the_arm(planner):
    rng, stick, refused = np.random.default_rng(0), box((0.2, 0, 0), (0.6, 0.03, 0.03)), 0
    for goal in READY + rng.uniform(-1, 1, (12, 7)) * (1, 0.6, 1, 0.6, 2, 1, 2):
        try:
            plan = planner.plan(READY, goal, NOTHING, held=stick)
        except PlanningError as error:
            refused += "what the hand carries" in str(error)
            continue
        for q, pose in list(zip(judge.sampled(plan), carried_along(plan, stick)))[::3]:
            for link, frame in enumerate(body_poses(q)[:7]):
                assert judge.distance(judge.HULLS[link], frame, judge.solid(stick), pose) > 0
    assert 0 < refused < 9


@pytest.mark.parametrize("leg", [0.0, 0.08])
def test_a_held_can_may_rest_on_its_support_but_touch_nothing_else(planner, left, leg):
    options = {"finger": 0.03, "approach": leg, "retreat": leg}
    plan = planner.plan(left, RIGHT, CLOUD, held=CAN, **options)
    assert plan.miss[0] < 1e-6 and carried_gap(plan, CAN, WALL) > 0.012
    poses = carried_along(plan, CAN)
    lowest = poses[:, 2, 3] - 0.06 * np.abs(poses[:, 2, 2]) - 0.03 * np.hypot(*poses[:, 2, :2].T)
    between = np.abs(poses[:, 1, 3]) < 0.2
    assert lowest.min() > -0.001 and lowest[between].min() > 0.014
    assert reason_of(planner.plan, left, RIGHT, CLOUD, attached=CAN) == "start_in_collision"
    pressed, beside = Pose((0.5, -0.3, 0.07), DOWN), Pose((0.745, -0.025, 0.3), DOWN)
    assert reason_of(planner.plan, left, pressed, CLOUD, held=CAN) == "target_in_collision"
    post = surface_cloud([box((0.76, -0.025, 0.14), (0.03, 0.1, 0.28))])
    assert reason_of(planner.plan, READY, beside, post, held=CAN) == "target_in_collision"


@pytest.mark.parametrize("way", [0.12, np.array([0.05, 0.0, 0.1])])
def test_an_approach_and_a_retreat_are_straight(planner, left, way):
    plan = planner.plan(left, RIGHT, CLOUD, retreat=way, approach=way if np.isscalar(way) else -way)
    out, hand = np.array([0, 0, way]) if np.isscalar(way) else way, hand_way(plan)
    for end in LEFT, RIGHT:
        offsets = hand - end.position
        near = offsets[np.linalg.norm(offsets, axis=1) < np.linalg.norm(out) - 0.005]
        assert len(near) > 10 and (near @ out > -1e-6).all()
        assert np.linalg.norm(np.cross(near, out), axis=1).max() < 0.001 * np.linalg.norm(out)
    judge.assert_within_limits(judge.sampled(plan, 0.001))
    assert judge.scene_gap(judge.sampled(plan), [TABLE, WALL]) > 0.012


def test_a_straight_leg_that_cannot_be_made_is_named(planner, left):
    for name, way in (
        ("retreat", (0, -0.3, 0)),
        ("approach", (0, -0.3, 0)),
        ("retreat", (0.5, 0, 0)),
    ):
        with pytest.raises(PlanningError, match=f"straight {name}") as error:
            planner.plan(left, RIGHT, CLOUD, **{name: way})
        assert error.value.reason == "straight_blocked"


def test_only_the_fingers_may_touch_a_region_and_only_on_the_approach(planner, left):
    can, region = cylinder((0.5, -0.3, 0.06), 0.041, 0.12), box((0.5, -0.3, 0.07), (0.1, 0.1, 0.2))
    points = np.vstack([CLOUD, surface_cloud([can])])
    assert reason_of(planner.plan, left, RIGHT, points, approach=0.08) == "target_in_collision"
    plan = planner.plan(left, RIGHT, points, approach=0.08, touch=region)
    aside = np.linalg.norm(hand_way(plan)[:, :2] - RIGHT.position[:2], axis=1) > 0.001
    assert plan.miss[0] < 1e-6 and judge.scene_gap(judge.sampled(plan)[aside], [can]) > 0.012
    deep = Pose((0.5, -0.3, 0.06), DOWN)
    with pytest.raises(PlanningError, match="hand and the scene"):
        planner.plan(left, deep, points, touch=region)


def with_unseen(low, high):
    unseen = np.zeros(SHAPE, bool)
    first, last = (
        np.rint(np.subtract(corner, ORIGIN) / SIDE).astype(int) for corner in (low, high)
    )
    unseen[tuple(map(slice, first, last))] = True
    return Observation(0.0, CLOUD, np.zeros(len(CLOUD)), unseen=unseen)


@pytest.mark.parametrize("speed", [0.25, 1.0])
@pytest.mark.parametrize("closed_loop", [False, True])
def test_unseen_space_is_crossed_only_on_request_and_slowly(planner, left, speed, closed_loop):
    low, high = (0.3, -0.6, 0.0), (0.7, -0.1, 0.16)
    seen = with_unseen(low, high)
    assert reason_of(planner.plan, left, RIGHT, seen) == "unseen_space"
    assert not planner.plan(left, READY, seen).unseen
    plan = planner.plan(left, RIGHT, seen, cross_unseen=True, speed=speed)
    path = judge.sampled(plan, 0.02)
    if closed_loop:
        servo = planner.servo(left, RIGHT, cross_unseen=True, speed=speed)
        steps = np.arange(0, plan.duration + 2, 0.04)
        path = np.vstack([servo.step(t, seen).at([0, 0.02]) for t in steps])
    assert plan.unseen and np.allclose(tcp_pose(path[-1]).matrix, RIGHT.matrix, atol=1e-6)
    points = np.array([robot_points(q, 0.04) for q in path])
    speeds = np.linalg.norm(np.diff(points, axis=0), axis=2).max(1) / 0.02
    inside = ((points > low) & (points < high)).all(2).any(1)[1:]
    assert 0.03 < speeds[inside].max() <= 0.05 < 0.2 < speeds.max()


def test_a_way_that_becomes_unseen_is_not_taken(planner, left):
    plan, hidden = planner.plan(left, RIGHT, CLOUD), with_unseen((0.3, -0.6, 0), (0.7, -0.1, 0.16))
    assert planner.is_clear(plan, CLOUD) and not planner.is_clear(plan, hidden)
    for motion in planner.follow(plan), planner.servo(left, RIGHT, path=plan):
        for t in np.arange(0, 0.5, 0.05):
            window = motion.step(t, hidden)
            assert window.status.state == "waiting"
            assert np.allclose(window.at(window.duration), left)
        assert window.status.reason == "unseen_space"
