"""MoveIt inside this process. It keeps the scene itself, from MoveIt's usual topics."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from moveit.planning import MoveItPy

from mpinets_ros.formats.settings.moveit import MoveItSettings
from mpinets_ros.ros.moveit.backend import Rows
from mpinets_ros.ros.moveit.parameters import moveit_py_parameters


class InProcess:
    def __init__(self, settings: MoveItSettings) -> None:
        try:
            self._moveit = MoveItPy("mpinets_moveit_py", config_dict=moveit_py_parameters(settings))
        except RuntimeError as error:
            raise ValueError(f"moveit_py did not start: {error}") from None
        self._monitor, self._group = self._moveit.get_planning_scene_monitor(), settings.group

    def scene(self) -> Any:
        with self._monitor.read_only() as scene:
            return scene.planning_scene_message

    def first_invalid(self, names: Sequence[str], rows: Rows) -> tuple[int, str] | None:
        with self._monitor.read_only() as scene:
            state = copy(scene.current_state)  # with what the robot holds
            for index, row in enumerate(rows):
                state.joint_positions = dict(zip(names, row))
                state.update()
                if not scene.is_state_valid(state, self._group):
                    return index, "the arm collides"
        return None

    def close(self) -> None:
        self._moveit.shutdown()
