"""One camera's frames: whether they can be trusted, and where they show the arm."""

from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.formats.settings.perception import PerceptionSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.alignment import Fit, fit_arm
from mpinets_ros.perception.body import swept_body
from mpinets_ros.perception.depth import FAR, DepthImage, Frame
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.memory import Sight
from mpinets_ros.perception.view import view_of
from mpinets_ros.perception.voxels import RANGE, VoxelGrid
from mpinets_ros.perception.watch import verdict

FEWEST_VOXELS = 200  # a fixed camera that shows less than this of the cell, 130 cm², shows nothing
MISFITS = 5  # frames against a calibration, with none for it in between, that make a fault
MISMATCH = "calibration_mismatch"


class Capture(NamedTuple):
    stamp: float
    frame: Frame
    pose: Pose  # of the optical frame in the base frame, at the stamp
    q: Array
    finger: float
    earlier: Array | None = None  # the posture LAG before; None if the arm stood still
    camera: int = 0  # its place in `all_cameras`
    rides: bool = False  # whether it is mounted on the arm


class Eye:
    def __init__(self, settings: PerceptionSettings, camera: int, grid: VoxelGrid) -> None:
        self.verdict: tuple[bool | None, str] = None, ""  # on the calibration, by the last frame
        self._settings, self._own, self._grid = settings, settings.all_cameras[camera], grid
        self._fit: Fit | None = None
        self._misfits, self._complaint = 0, ""

    def see(self, capture: Capture, carried: Array) -> tuple[Array, Sight]:
        """The frame's thinned points in the base frame, and its view. Raises Fault."""
        stamp, frame, pose, q, finger, earlier, camera, rides = capture
        if not isinstance(frame, DepthImage):
            frame = np.require(frame, np.float32, ["C", "W", "A"])
        self._require_readings(frame)
        seen, view = self._grid.thin(frame, pose.matrix), view_of(frame, pose.matrix)
        # A wrist camera may rightly look away from the cell.
        if FAR <= view.depth.min() < np.inf if rides else len(seen) < FEWEST_VOXELS:
            raise Fault(
                "camera_blind",
                f"{self._own.topic} shows next to nothing within {RANGE} m of the robot. "
                "Check the camera's aim, the calibration and the unit of depth.",
            )
        postures = q, q if earlier is None else earlier, finger
        body = swept_body(*postures, carried)
        fit = fit_arm(seen, body, postures, pose.position, self._fit)
        self.verdict = verdict(view, body, fit)
        self._judge(*self.verdict)
        if self.verdict[0] and not rides:  # a wrist camera's error moves with it
            self._fit = fit
        shift = self._fit.shift if self._fit else np.zeros(3)
        return seen, Sight(camera, float(stamp), view, body, shift, self._settings.robot_padding)

    def _require_readings(self, frame: Frame) -> None:
        valid = frame.metres < np.inf if isinstance(frame, DepthImage) else frame[:, 2] > 0
        readings = np.count_nonzero(valid)
        if readings < self._own.min_valid_fraction * max(valid.size, 1):
            raise Fault(
                "camera_blind",
                f"Only {readings} of the {valid.size} pixels on {self._own.topic} have depth.",
            )

    def _judge(self, fits: bool | None, sentence: str) -> None:
        """A fault stands until the arm is seen in its place, and not merely until it is hidden."""
        if fits:
            self._misfits = 0
        elif fits is not None:
            self._misfits, self._complaint = self._misfits + 1, sentence
        if self._misfits >= MISFITS and self._settings.check_calibration:
            raise Fault(
                MISMATCH,
                f"The calibration of {self._own.topic} does not fit. {self._complaint} "
                "Has the camera moved? `mpinets calibrate` measures its pose.",
            )
