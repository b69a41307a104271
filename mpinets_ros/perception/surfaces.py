"""The robot's surface as a camera sees it, for Open3D to cast rays at."""

from functools import cache
from typing import Any
from xml.etree import ElementTree

import numpy as np
from open3d.core import Tensor
from open3d.t.geometry import RaycastingScene
from scipy.spatial import ConvexHull

from mpinets_ros.compiled import Array
from mpinets_ros.robot.kinematics import body_poses
from mpinets_ros.robot.meshes import MESH_NAMES, collision_vertices, description_folder

# A real camera sees the shells. A simulator may show the collision meshes, up to 6 cm outside them.
KINDS = "visual", "collision"


@cache
def _visual(body: int) -> tuple[Array, Array]:
    """Open3D reads no COLLADA. These files hold triangles under one level of transforms."""
    root = ElementTree.parse(description_folder() / f"meshes/visual/{MESH_NAMES[body]}.dae")

    def numbers(element: Any, path: str) -> Array:
        return np.array(element.findtext(path).split(), float)

    vertices, faces = np.empty((0, 3)), []
    for node in root.iterfind(".//{*}node[{*}instance_geometry]"):
        matrix, name = numbers(node, "{*}matrix").reshape(4, 4), node[-1].attrib["url"][1:]
        (mesh,) = root.findall(f".//{{*}}geometry[@id='{name}']/{{*}}mesh")
        for part in mesh.iterfind("{*}triangles"):
            corners = numbers(part, "{*}p")[:: len(part.findall("{*}input"))]
            faces.append(len(vertices) + corners.reshape(-1, 3))
        local = numbers(mesh, "{*}source/{*}float_array").reshape(-1, 3)
        vertices = np.concatenate([vertices, local @ matrix[:3, :3].T + matrix[:3, 3]])
    return vertices, np.concatenate(faces)


@cache
def _collision(body: int) -> tuple[Array, Array]:
    hull = ConvexHull(collision_vertices(body))
    return hull.points, hull.simplices


class Surface:
    """The arm in one posture."""

    def __init__(self, kind: str, q: Array, finger: float) -> None:
        self._scene = RaycastingScene()
        for body, frame in enumerate(body_poses(q, finger)):
            vertices, faces = _visual(body) if kind == "visual" else _collision(body)
            placed = (vertices @ frame[:, :3].T + frame[:, 3]).astype(np.float32)
            self._scene.add_triangles(
                Tensor.from_numpy(placed), Tensor.from_numpy(faces.astype(np.uint32))
            )

    def cast(self, camera: Array, points: Array) -> tuple[Array, Array]:
        """Where the ray through each point meets the arm, and the normal there; NaN for a miss.

        `camera` is the 4x4 optical frame in the base frame. The rest is in the optical frame.
        """
        rays = np.hstack([np.broadcast_to(camera[:3, 3], points.shape), points @ camera[:3, :3].T])
        found = self._scene.cast_rays(Tensor.from_numpy(rays.astype(np.float32)))
        along = np.nan_to_num(found["t_hit"].numpy(), posinf=np.nan)[:, None]
        return along * points, found["primitive_normals"].numpy() @ camera[:3, :3]
