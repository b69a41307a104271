"""An orientation from one direction."""

import numpy as np
from scipy.spatial.transform import Rotation

from mpinets_ros.compiled import Array


def pointing(z: Array) -> Rotation:
    """Its z is along `z`. Its x leans to the parent's x, or else upwards."""
    z = z / np.linalg.norm(z)
    y = np.cross(z, (1, 0, 0) if abs(z[0]) < 0.7 else (0, 0, 1))
    y /= np.linalg.norm(y)
    return Rotation.from_matrix(np.column_stack([np.cross(y, z), y, z]))
