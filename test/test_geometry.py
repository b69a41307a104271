import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from mpinets_ros import Pose
from mpinets_ros.compiled import compiled
from mpinets_ros.geometry.cloud import MOST_STRAYS, index_cloud
from mpinets_ros.geometry.field import FAR, hidden_depth, nearest_point
from mpinets_ros.geometry.shapes import box, cast_ray, cylinder, signed_distance, surface_cloud

TURNED = Rotation.from_rotvec([0.3, -0.7, 1.1]).as_quat()
SHAPES = [
    box((0.5, 0.1, 0.3), (0.3, 0.004, 0.2), TURNED),
    cylinder((0.3, -0.3, 0.2), 0.06, 0.3, TURNED),
]


@compiled
def distance_to(shape, p):
    return signed_distance(shape, (p[0] * 1.0, p[1] * 1.0, p[2] * 1.0))


@compiled
def ray_to(shapes, o, d):
    return cast_ray(shapes, (o[0], o[1], o[2]), (d[0], d[1], d[2]))


@compiled
def sensed(field, p):
    return nearest_point(field, (p[0], p[1], p[2]), True), hidden_depth(field, (p[0], p[1], p[2]))


def test_a_pose_survives_its_matrix_and_cannot_be_changed():
    position = np.array([0.1, 0.2, 0.3])
    pose = Pose(position, TURNED)
    position[0] = pose.position[1] = pose.matrix[2, 3] = 9
    assert np.allclose(Pose.from_matrix(pose.matrix).matrix, pose.matrix)
    assert pose.position.tolist() == [0.1, 0.2, 0.3]
    assert np.linalg.norm(Pose([0, 0, 1], [0.71, 0, 0, 0.71]).quaternion_xyzw) == pytest.approx(1)


@pytest.mark.parametrize(
    ("position", "quaternion", "cause"),
    [
        ([0, 0], [0, 0, 0, 1], "position must be 3 numbers"),
        ([0, 0, np.nan], [0, 0, 0, 1], "position must be finite"),
        ("abc", [0, 0, 0, 1], "position must be numbers"),
        ([0, 0, 0], [0, 0, 0, 0], "length 1"),
        ([0, 0, 0], [1, 1, 0, 0], "length 1"),
        ([0, 0, 0], None, "quaternion_xyzw"),
    ],
)
def test_a_malformed_pose_is_refused(position, quaternion, cause):
    with pytest.raises(ValueError, match=cause):
        Pose(position, quaternion)


@pytest.mark.parametrize("shape", SHAPES)
def test_distances_rays_and_surface_points_agree(shape):
    rng, cloud = np.random.default_rng(0), surface_cloud([shape], 0.004)
    assert max(abs(distance_to(shape, p)[0]) for p in cloud[::7]) < 1e-6
    tree = cKDTree(cloud)
    for point in shape[:3, 3] + rng.normal(0, 0.12, (200, 3)):
        gap, away = distance_to(shape, point)
        assert abs(gap) == pytest.approx(tree.query(point)[0], abs=0.003)
        assert distance_to(shape, point - gap * np.array(away))[0] == pytest.approx(0, abs=1e-9)
        if gap > 0:
            towards = shape[:3, 3] - point
            hit = point + ray_to(shape[None], point, towards) * towards
            assert distance_to(shape, hit)[0] == pytest.approx(0, abs=1e-9)
            assert ray_to(shape[None], point, -towards) == np.inf


@pytest.mark.parametrize("spacing", [0.003, 0.01])
def test_the_field_finds_the_nearest_surface_at_any_density(spacing):
    field, errors = index_cloud(surface_cloud(SHAPES, spacing)).field, []
    for point in np.random.default_rng(1).normal((0.4, -0.1, 0.3), 0.15, (500, 3)):
        true = min(abs(distance_to(shape, point)[0]) for shape in SHAPES)
        if true < FAR:
            errors.append(np.linalg.norm(sensed(field, point)[0] - point) - true)
    assert min(errors) > -0.0025
    assert np.median(errors) < 0.006
    assert max(errors) < 0.03


def test_the_index_ignores_order_and_rows_that_are_not_finite():
    points = surface_cloud(SHAPES)
    junk = [[np.nan, 0, 0], [0, np.inf, 0], [0, 0, -np.inf], [3, 0, 0], [1e30, 0, 0]]
    shuffled = np.random.default_rng(2).permutation(np.vstack([points, *[junk] * 40]))
    clean, messy = (
        index_cloud(points, (0, 2, 1)),
        index_cloud(np.asfortranarray(shuffled), (0, 2, 1)),
    )
    assert len(clean.points) == len(messy.points) == len(points)
    assert all(np.array_equal(a, b) for a, b in zip(clean.field, messy.field))


def test_a_few_strays_are_noise_but_a_rod_and_a_sparse_surface_are_not():
    rod = np.c_[np.full(30, 0.5), np.zeros(30), 0.01 * np.arange(30)]
    sparse = surface_cloud([box((0, -0.6, 0.5), (0.8, 0.2, 0.8))], spacing=0.1)
    sparse = np.unique(sparse.round(4), axis=0)
    assert len(sparse) > MOST_STRAYS
    assert len(index_cloud(np.vstack([rod, sparse[:20]])).points) == len(rod)
    assert len(index_cloud(sparse).points) == len(sparse)


def test_only_what_lies_behind_a_surface_is_hidden():
    wall = surface_cloud([box((0.5, 0, 0.3), (0.002, 0.4, 0.4))])
    seen, whole = index_cloud(wall, (2, 0, 0.3)).field, index_cloud(wall).field
    assert sensed(seen, np.array([0.3, 0, 0.3]))[1] == pytest.approx(0.2, abs=0.02)
    for field, point in ((seen, (0.7, 0, 0.3)), (seen, (0.3, 0.5, 0.3)), (whole, (0.3, 0, 0.3))):
        assert sensed(field, np.array(point))[1] == 0
