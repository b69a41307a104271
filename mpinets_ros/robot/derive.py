"""Derive `data/panda.npz` from the meshes: `python -m mpinets_ros.robot.derive`."""

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.optimize import least_squares
from scipy.spatial import ConvexHull, HalfspaceIntersection

from mpinets_ros.compiled import DATA, Array
from mpinets_ros.robot.meshes import MESH_NAMES, collision_vertices

PLANES, VERTICES = 128, 152
SPHERES = [0, 3, 3, 4, 4, 8, 4, 4, 12, 3, 3]  # by body; link0 never meets the scene
PAD = 0.005  # the distance at which the planes are made to measure best


def enclosing_planes(vertices: Array, rng: np.random.Generator) -> Array:
    """(4, PLANES) normals and offsets. Each plane touches the hull, so together they enclose it.

    Greedy: the next plane is the one that most raises the distance read off a point PAD outside.
    """
    hull = ConvexHull(vertices)
    directions = np.concatenate([hull.equations[:, :3], rng.normal(size=(3000, 3))])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    offsets = (directions @ vertices.T).max(1)
    chosen = [int(np.argmax(directions @ axis)) for axis in np.r_[np.eye(3), -np.eye(3)]]
    while len(chosen) < PLANES:
        padded = np.c_[directions[chosen], -offsets[chosen] - PAD]
        corners = HalfspaceIntersection(padded, vertices.mean(0)).intersections
        chosen.append(int(np.argmax((directions @ corners.T).max(1) - offsets)))
    return np.c_[directions[chosen], offsets[chosen]].T


def surface_samples(vertices: Array, count: int, rng: np.random.Generator) -> Array:
    triangles = vertices[ConvexHull(vertices).simplices]
    areas = np.linalg.norm(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)), axis=1)
    picked = triangles[rng.choice(len(areas), count, p=areas / areas.sum())]
    return np.einsum("nk,nki->ni", rng.dirichlet(np.ones(3), count), picked)


def fitted_spheres(vertices: Array, count: int, rng: np.random.Generator) -> Array:
    """(count, 4) centres and radii whose union is close to the hull. They do not enclose it."""
    points, faces = surface_samples(vertices, 600, rng), ConvexHull(vertices).equations

    def misfit(flat: Array) -> Array:
        centres, radii = flat.reshape(-1, 4)[:, :3], flat[3::4]
        gaps = (np.linalg.norm(points[:, None] - centres, axis=2) - radii).min(1)
        bulges = (centres @ faces[:, :3].T + faces[:, 3]).max(1) + radii
        return np.r_[gaps, 2 * np.maximum(bulges, 0)]

    fits = []
    for seed in range(4):
        centres = 0.7 * kmeans2(points, count, minit="++", seed=seed)[0] + 0.3 * points.mean(0)
        radii = -(centres @ faces[:, :3].T + faces[:, 3]).max(1)
        fits.append(least_squares(misfit, np.c_[centres, radii].ravel(), max_nfev=40))
    return np.asarray(min(fits, key=lambda fit: fit.cost).x.reshape(-1, 4))


def main() -> None:
    meshes = [collision_vertices(body) for body in range(len(MESH_NAMES))]
    areas = np.array([ConvexHull(vertices).area for vertices in meshes])
    planes, spheres, points = [], [], []
    for body, vertices in enumerate(meshes):
        rng = np.random.default_rng(0)  # the two fingers come out alike
        planes.append(enclosing_planes(vertices, rng))
        if SPHERES[body]:
            spheres.append(
                np.c_[fitted_spheres(vertices, SPHERES[body], rng), [body] * SPHERES[body]]
            )
        count = int(8192 * areas[body] / areas.sum())
        points.append(np.c_[surface_samples(vertices, count, rng), [body] * count])
    np.savez_compressed(
        DATA / "panda.npz",
        planes=np.array(planes, np.float32),
        vertices=np.array([np.resize(v, (VERTICES, 3)).T for v in meshes], np.float32),
        spheres=np.concatenate(spheres).astype(np.float32),
        points=np.random.default_rng(0).permutation(np.concatenate(points)).astype(np.float16),
    )


if __name__ == "__main__":
    main()
