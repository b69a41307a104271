"""One camera frame in, one observation out."""

import math
from collections.abc import Sequence

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.formats.settings.perception import PerceptionSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.geometry.shapes import box, surface_cloud
from mpinets_ros.perception.depth import Intrinsics, deproject
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.memory import Memory
from mpinets_ros.perception.observation import Observation, no_points
from mpinets_ros.perception.view import View
from mpinets_ros.perception.voxels import RANGE, SPACING, VoxelGrid
from mpinets_ros.robot.hulls import distance_to_robot
from mpinets_ros.robot.kinematics import SHOULDER
from mpinets_ros.robot.limits import FINGER_OPEN, READY
from mpinets_ros.robot.surface import gripper_points, robot_points

FEWEST_VOXELS = 200  # a camera that shows less than this of the cell, 130 cm², shows nothing
CLOCK_JUMP = 0.5  # seconds backwards beyond which a stamp is a new timeline, not a late frame


class Perception:
    """Crops, thins, removes noise and the robot, remembers, and adds what the model knows."""

    def __init__(self, settings: PerceptionSettings) -> None:
        self.target: Pose | None = None
        self._settings, self._grid = settings, VoxelGrid()
        self._memory = Memory(self._grid, settings.robot_padding, settings.forget_after)
        self._fixed = no_points()
        self._stamp = -math.inf

    def set_objects(self, shapes: Sequence[Array]) -> None:
        """Shapes that stand in the cell, whatever the camera sees."""
        points = surface_cloud(shapes, SPACING)
        self._fixed = points[np.linalg.norm(points - SHOULDER, axis=1) < RANGE]

    def observe(
        self, stamp: float, points: Array, camera: Pose, q: Array, finger: float
    ) -> Observation:
        """`points`: (n, 3) in the optical frame, NaN for no reading. `q`: the arm at `stamp`.

        Raises Fault for a frame that cannot be trusted to show the cell.
        """
        points = np.require(points, np.float32, ["C", "W"])
        readings = np.count_nonzero(points[:, 2] > 0)
        if readings < max(self._settings.min_valid_fraction * len(points), 1):
            raise Fault(
                "camera_blind", f"Only {readings} of the camera's {len(points)} pixels have depth."
            )
        seen = self._grid.thin(points, camera.matrix)
        if len(seen) < FEWEST_VOXELS:
            raise Fault(
                "camera_blind",
                f"The camera shows next to nothing within {RANGE} m of the robot. "
                "Check its aim, the calibration and the unit of depth.",
            )
        if stamp < self._stamp - CLOCK_JUMP:
            self._memory.clear()
        self._stamp = stamp

        padding, view = self._settings.robot_padding, View.of(points, camera)
        fresh = seen[distance_to_robot(seen, q, finger, cap=2 * padding) > padding]
        scene, ages = self._memory.update(stamp, fresh, view, q, finger)
        return Observation(
            stamp,
            scene=np.concatenate([scene, self._fixed]),
            ages=np.concatenate([ages, np.zeros(len(self._fixed), np.float32)]),
            robot=robot_points(q, finger),
            target=no_points() if self.target is None else gripper_points(self.target, finger),
            viewpoint=camera.position,
            views=(view,),
        )


def warm_up() -> None:
    """Compile everything that a frame needs."""
    perception = Perception(PerceptionSettings())
    perception.set_objects([box((1, 0, 0), (0.1, 0.1, 0.1))])
    wall = deproject(np.ones((48, 64)), Intrinsics(64, 48, 200, 200, 32, 24))
    perception.observe(0.0, wall, Pose((0.5, 0, 0), (0, 0, 0, 1)), READY, FINGER_OPEN)
