import judge
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mpinets_ros.compiled import compiled
from mpinets_ros.geometry.cloud import index_cloud
from mpinets_ros.geometry.shapes import box, cylinder, surface_cloud
from mpinets_ros.planning.check import gaps
from mpinets_ros.robot.hulls import distance_to_robot, shapes_gap
from mpinets_ros.robot.inverse import all_solutions, newton
from mpinets_ros.robot.kinematics import BODIES, add_torque, body_poses, tcp_pose
from mpinets_ros.robot.limits import FR3, PANDA, READY
from mpinets_ros.robot.meshes import collision_vertices
from mpinets_ros.robot.model import REACH, SELF_PAIRS
from mpinets_ros.robot.robot import make_robot
from mpinets_ros.robot.surface import gripper_points, robot_points

LOWER, UPPER = PANDA.bounds
POSTURES = np.random.default_rng(0).uniform(LOWER, UPPER, (60, 7))
VERTICES = [collision_vertices(body) for body in range(BODIES)]


def vertices_at(q, finger, first=0):
    frames = body_poses(q, finger)
    return np.vstack([v @ f[:, :3].T + f[:, 3] for v, f in zip(VERTICES[first:], frames[first:])])


@compiled
def gap_to(frames, body, shapes):
    return shapes_gap(frames, body, shapes, 9.0)


@compiled
def slopes(frames, p, axis):
    out = np.zeros(7)
    add_torque(frames, 8, (p[0], p[1], p[2]), (axis[0], axis[1], axis[2]), out)
    return out


def test_the_ready_pose_is_frankas():
    pose = tcp_pose(READY)
    assert np.allclose(pose.position, [0.3069, 0, 0.4869], atol=1e-4)
    assert np.allclose(np.abs(pose.quaternion_xyzw), [1, 0, 0, 0])


def test_the_jacobian_matches_finite_differences():
    for q in POSTURES[:10]:
        here = tcp_pose(q).position
        numeric = [(tcp_pose(q + 1e-7 * e).position - here) / 1e-7 for e in np.eye(7)]
        exact = [slopes(body_poses(q), here, axis) for axis in np.eye(3)]
        assert np.allclose(np.transpose(exact), numeric, atol=1e-5)


def test_no_point_moves_further_than_the_reach_allows():
    for q in POSTURES:
        for j, step in enumerate(0.01 * np.eye(7)):
            moved = np.linalg.norm(vertices_at(q + step, 0.04) - vertices_at(q, 0.04), axis=1)
            assert moved.max() <= 0.01 * REACH[j] + 1e-9


@pytest.mark.parametrize("finger", [0, 0.017, 0.04])
def test_the_collision_model_encloses_the_meshes(finger):
    for q in POSTURES[:10]:
        assert distance_to_robot(vertices_at(q, finger), q, finger, 0.1).max() < 3e-6
        assert distance_to_robot(robot_points(q, finger), q, finger, 0.1).max() < 2e-4


def test_the_model_is_tight_and_follows_the_fingers():
    between = tcp_pose(READY).position[None]
    for finger in (0.005, 0.02, 0.04):
        assert distance_to_robot(between, READY, finger, 0.1)[0] == pytest.approx(
            min(finger, 0.0375), abs=0.001
        )


def test_gripper_points_lie_on_the_hand_at_the_target():
    q = READY + 0.3
    points = gripper_points(tcp_pose(q), 0.03)
    distances = distance_to_robot(points, q, 0.03, 0.1)
    assert distances.max() < 2e-4
    assert np.median(distances) > -2e-4  # the rest are where two bodies overlap
    assert np.linalg.norm(points - tcp_pose(q).position, axis=1).max() < 0.17


def test_gaps_to_shapes_and_between_links_are_tight_lower_bounds():
    rng, empty, pairs = np.random.default_rng(1), index_cloud([]), []
    for q in POSTURES:
        frames = body_poses(q)
        for body in range(BODIES):
            at, size = frames[body, :, 3] + rng.normal(0, 0.12, 3), rng.uniform(0.004, 0.3, 3)
            turned = Rotation.from_quat(rng.normal(size=4)).as_quat()
            shape = (
                box(at, size, turned) if body % 2 else cylinder(at, size[0] / 2, size[1], turned)
            )
            true = judge.distance(judge.HULLS[body], frames[body], judge.solid(shape), shape)
            pairs.append((gap_to(frames, body, shape[None]), true))
        for (a, b), gap in zip(SELF_PAIRS, gaps(empty, make_robot(), q, 9.0, 0.0)[BODIES:]):
            pairs.append(
                (gap, judge.distance(judge.HULLS[a], frames[a], judge.HULLS[b], frames[b]))
            )
    ours, true = np.maximum(np.transpose(pairs), 0)
    assert (true == 0).sum() > 50
    assert (ours <= true + 1e-5).all()
    assert (ours >= 0.97 * true - 5e-4).all()


def test_the_indexed_gap_is_that_of_the_nearest_of_all_points():
    points = surface_cloud(
        [box((0.5, 0, 0.3), (0.5, 0.01, 0.6)), cylinder((0, 0.4, 0.6), 0.1, 0.5)]
    )
    cloud = index_cloud(points)
    nearest = [distance_to_robot(points, q, 0.02, 0.05).min() for q in POSTURES]
    indexed = [gaps(cloud, make_robot(finger=0.02), q, 0.05, 0.0)[:BODIES].min() for q in POSTURES]
    assert sum(gap < 0.05 for gap in nearest) > 10
    assert np.allclose(indexed, nearest, atol=1e-5)


def test_the_grid_holds_everything_that_the_arm_can_touch():
    extremes = np.array(
        [[0, 0, 0, -0.47, 0, 2.8, 0], [0, 1.76, 0, -1.9, 0, 2.8, 0], [0, 1.57, 0, -0.47, 0, 2.8, 0]]
    )
    around = np.clip(
        extremes[:, None] + np.random.default_rng(2).normal(0, 0.3, (3, 200, 7)), LOWER, UPPER
    )
    points = np.vstack([vertices_at(q, 0.04, first=8) for q in around.reshape(-1, 7)])
    outwards = points + 0.05 * np.sign(points)  # by the largest margin
    assert len(index_cloud(np.repeat(outwards, 3, axis=0)).points) == 3 * len(points)


@pytest.mark.parametrize("limits", [PANDA, FR3])
def test_closed_form_solutions_are_exact_and_include_the_posture(limits):
    lower, upper = limits.bounds
    for q in np.random.default_rng(0).uniform(lower, upper, (60, 7)):
        tcp = tcp_pose(q).matrix
        solutions = all_solutions(tcp, 1, (q[6] - lower[6]) / (upper[6] - lower[6]), limits.bounds)
        assert np.abs(solutions - q).max(1).min() < 1e-6
        assert ((solutions >= lower) & (solutions <= upper)).all()
        assert all(np.allclose(tcp_pose(s).matrix, tcp, atol=1e-7) for s in solutions)


def test_newton_stays_near_its_posture():
    q, target = READY.copy(), tcp_pose(READY + 0.05).matrix
    assert newton(q, target, 20, PANDA.bounds)
    assert np.allclose(tcp_pose(q).matrix, target, atol=1e-6)
    assert np.linalg.norm(q - READY) <= 1.01 * np.linalg.norm([0.05] * 7)
