"""The manufacturer's meshes, from the example-robot-data package. Planning does not need them."""

from importlib import metadata
from pathlib import Path

import numpy as np

from mpinets_ros.compiled import Array

MESH_NAMES = [f"link{i}" for i in range(8)] + ["hand", "finger", "finger"]  # by body
BODY_NAMES = [*MESH_NAMES[:-2], "leftfinger", "rightfinger"]
_FOLDER = "cmeel.prefix/share/example-robot-data/robots/panda_description"
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def description_folder() -> Path:
    """The folder with `urdf/` and `meshes/`."""
    return Path(str(metadata.distribution("example-robot-data").locate_file(_FOLDER)))


def collision_vertices(body: int) -> Array:
    """(n, 3) vertices of a body's collision mesh, in its own frame."""
    path = description_folder() / "meshes" / "collision" / f"{MESH_NAMES[body]}.stl"
    corners = np.fromfile(path, _STL_FACET, offset=84)["corners"]
    return np.unique(corners.reshape(-1, 3), axis=0).astype(np.float64)
