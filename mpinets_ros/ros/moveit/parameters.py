"""The parameters of a MoveIt that only keeps a scene and checks states."""

from typing import Any

from mpinets_ros.formats.settings.moveit import MoveItSettings
from mpinets_ros.ros.bringup.description import expanded

_PLANNER = "ompl_interface/OMPLPlanner"


def _common(settings: MoveItSettings) -> dict[str, Any]:
    """What is not given here, MoveIt reads from the topic of the same name."""
    parameters: dict[str, Any] = {
        "robot_description_timeout": 60.0,
        "ompl": {"planning_plugin": _PLANNER, "planning_plugins": [_PLANNER]},  # Humble's; Jazzy's
    }
    if settings.srdf:
        parameters["robot_description_semantic"] = expanded(settings.srdf, {})
        parameters["publish_robot_description_semantic"] = True  # for MoveIt's displays in RViz
    return parameters


def move_group_parameters(settings: MoveItSettings) -> dict[str, Any]:
    return _common(settings) | {
        "planning_pipelines": ["ompl"],
        "default_planning_pipeline": "ompl",
        "allow_trajectory_execution": False,  # the policy node alone commands the arm
    }


def moveit_py_parameters(settings: MoveItSettings) -> dict[str, Any]:
    return _common(settings) | {"planning_pipelines": {"pipeline_names": ["ompl"]}}
