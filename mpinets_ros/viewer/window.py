"""A desktop window on a stage."""

import time

from mpinets_ros.compiled import Array
from mpinets_ros.viewer.stage import PLANNED, TRAVELLED, Stage, aim, draw_line


class Window:
    def __init__(self, stage: Stage) -> None:
        from mujoco.viewer import launch_passive  # it loads the desktop's libraries

        self._handle = launch_passive(
            stage.model, stage.data, show_left_ui=False, show_right_ui=False
        )
        with self._handle.lock():
            aim(self._handle.cam)

    @property
    def is_open(self) -> bool:
        return bool(self._handle.is_running())

    def show(self, planned: Array, travelled: Array) -> None:
        """Draw the stage as it is now posed, with two ways of the hand."""
        with self._handle.lock():
            drawing = self._handle.user_scn
            drawing.ngeom = 0
            draw_line(drawing, planned, PLANNED)
            draw_line(drawing, travelled, TRAVELLED)
        self._handle.sync()

    def close(self) -> None:
        self._handle.close()
        time.sleep(0.5)  # its thread must be done with the display before Python exits
