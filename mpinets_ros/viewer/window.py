"""A desktop window on a stage."""

import time
import warnings

from mpinets_ros.compiled import Array
from mpinets_ros.viewer.stage import PLANNED, TRAVELLED, Stage, aim, draw_line


class Window:
    def __init__(self, stage: Stage) -> None:
        import glfw  # these load the desktop's libraries
        from mujoco.viewer import launch_passive

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", glfw.GLFWError)
            if not glfw.init():  # the viewer would end the process
                raise OSError("cannot open a window on this display; use --headless")
        glfw.terminate()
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
