"""The cameras' frames in, one observation out."""

from collections.abc import Sequence

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.formats.settings.cell import Workspace
from mpinets_ros.formats.settings.perception import PerceptionSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.geometry.shapes import NO_SHAPES, box
from mpinets_ros.perception.body import placed
from mpinets_ros.perception.declared import declared_points
from mpinets_ros.perception.depth import Frame, Intrinsics, depth_image
from mpinets_ros.perception.eye import MISMATCH, Capture, Eye
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.frames import CLOCK_JUMP
from mpinets_ros.perception.labels import from_rows, labelled_rows
from mpinets_ros.perception.memory import Memory, Sight
from mpinets_ros.perception.observation import Observation, no_points
from mpinets_ros.perception.survey import Survey
from mpinets_ros.perception.voxels import VoxelGrid
from mpinets_ros.robot.kinematics import body_poses
from mpinets_ros.robot.limits import FINGER_OPEN, READY
from mpinets_ros.robot.surface import gripper_points, robot_points

OUTSIDE = 0.1  # metres beyond the workspace at which seen points are cropped
SILENCE = 1.0  # seconds behind the main camera at which another is reported
_EVERYWHERE = Workspace()


class Perception:
    """Crops, thins, removes noise and the robot, remembers, and adds what the model knows."""

    def __init__(self, settings: PerceptionSettings, workspace: Workspace = _EVERYWHERE) -> None:
        self.target: Pose | None = None
        self._settings, self._grid = settings, VoxelGrid()
        self._workspace = np.array([workspace.low, workspace.high])
        self._eyes = [Eye(settings, i, self._grid) for i in range(len(settings.all_cameras))]
        self._fixed, self._carried = no_points(), NO_SHAPES
        self.forget()

    def forget(self) -> None:
        """Drop all that the cameras have shown."""
        self._memory = Memory(self._grid.grid, self._workspace + np.array([[-OUTSIDE], [OUTSIDE]]))
        self._survey, self.unsurveyed = Survey(), True
        self._sights: dict[int, Sight] = {}  # each camera's newest

    def set_objects(self, shapes: Sequence[Array]) -> None:
        """Shapes that stand in the cell, whatever the cameras see."""
        self._fixed = declared_points(shapes, self._workspace)

    def carry(self, shapes: Sequence[Array], q: Array, released: Sequence[Array] = ()) -> None:
        """Set the shapes that move with the hand. All are in the TCP's frame, at `q`."""
        frames, before = body_poses(q), self._carried.tolist()
        self._carried = np.array(shapes).reshape(-1, 4, 4)
        if not self._sights:
            return
        for shape, here in zip(self._carried.tolist(), placed(self._carried, frames)):
            if shape not in before:
                self._memory.take(here, [sight.shift for sight in self._sights.values()])
        # What is let go lies so near the fingers that the self-filter would hide it.
        left = placed(np.array(released).reshape(-1, 4, 4), frames)
        stamp = max(sight.stamp for sight in self._sights.values())
        self._memory.put(declared_points(list(left), self._workspace), stamp)

    def add(self, capture: Capture) -> None:
        """Raises Fault for a frame that cannot be trusted to show the cell."""
        last = self._sights.get(capture.camera)
        elapsed = capture.stamp - last.stamp if last else 0.0
        if elapsed < -CLOCK_JUMP:
            self.forget()
        try:
            seen, sight = self._eyes[capture.camera].see(capture, self._carried)
        except Fault as fault:
            if fault.reason == MISMATCH and last:
                self.forget()  # the frames that led up to this are in the wrong place
            raise
        life = self._settings.forget_after * len(self._eyes)
        self._memory.update(seen, sight, max(elapsed, 0.0) / life)
        self._sights[capture.camera] = sight

    def _newest(self) -> list[Sight]:
        for i, camera in enumerate(self._settings.all_cameras):
            if i not in self._sights or self._sights[i].stamp < self._sights[0].stamp - SILENCE:
                raise Fault("no_camera", f"No frame has lately arrived on {camera.topic}.")
        return [self._sights[i] for i in range(len(self._eyes))]

    def observation(self, q: Array, finger: float) -> Observation:
        """Stamped as the oldest of the cameras' newest frames. Raises Fault if one is silent."""
        sights = self._newest()
        stamp = min(sight.stamp for sight in sights)
        return Observation(
            stamp,
            scene=np.concatenate([self._memory.points, self._fixed]),
            ages=np.concatenate([self._memory.ages(stamp), np.zeros(len(self._fixed), np.float32)]),
            robot=robot_points(q, finger),
            target=no_points() if self.target is None else gripper_points(self.target, finger),
            viewpoint=sights[0].view.pose[:3, 3].copy(),
            views=tuple(sight.view for sight in sights),
        )

    def observe(
        self, stamp: float, frame: Frame, camera: Pose, q: Array, finger: float
    ) -> Observation:
        """`add` and `observation`, for one fixed camera whose stamps are exact."""
        self.add(Capture(stamp, frame, camera, q, finger))
        return self.observation(q, finger)

    def survey(self) -> Array | None:
        """Call after each observation. Returns the map of unseen space when there is a new one."""
        self.unsurveyed = False
        return self._survey.advance(self._newest(), self._memory.points)


def warm_up() -> None:
    """Compile everything that a frame needs."""
    perception, camera = Perception(PerceptionSettings()), Pose((0.2, 0, -0.4), (0, 0, 0, 1))
    perception.set_objects([box((1, 0, 0), (0.1, 0.1, 0.1))])
    for kind in np.uint16, np.float32:
        wall = depth_image(np.ones((48, 64), kind), Intrinsics(64, 48, 200, 200, 32, 24))
        for frame in wall, wall.points:
            from_rows(
                0.0, labelled_rows(perception.observe(0.0, frame, camera, READY, FINGER_OPEN))
            )
    perception.survey()
