"""The draggable gripper, the sentence beside it, and the stop button."""

import textwrap
from typing import Any

from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import InteractiveMarker, Marker, MenuEntry
from visualization_msgs.msg import InteractiveMarkerControl as Control

from mpinets_ros.geometry.pose import Pose
from mpinets_ros.geometry.shapes import UPRIGHT
from mpinets_ros.ros.messages import header, pose_message

GRIPPER, SENTENCE, BUTTON = "gripper", "status", "stop"
PLAN, EXECUTE, STOP, RESET = range(1, 5)  # a menu entry's id; 0 means none
_MENU = {PLAN: "Plan", EXECUTE: "Execute", STOP: "Stop", RESET: "Put back on the hand"}
_HAND = [  # centres and sizes, in the TCP's frame
    ((0, 0, -0.083), (0.05, 0.2, 0.09)),
    ((0, 0.05, -0.015), (0.02, 0.02, 0.048)),
    ((0, -0.05, -0.015), (0.02, 0.02, 0.048)),
]
_AXES = {"x": (0, 0, 0), "y": (0, 0, 90), "z": (0, -90, 0)}  # a control acts on its own x axis
_BUTTON_AT = (-0.25, 0, 0.9)  # behind the arm, where the default view shows it
_GREEN, _RED, _WHITE = (0.3, 0.85, 0.5, 0.7), (0.9, 0.1, 0.1, 1.0), (1.0, 1.0, 1.0, 1.0)


def placed(pose: Pose) -> Any:
    return pose_message(pose, header(0)).pose


def _part(kind: int, centre: Any, size: Any, rgba: Any, text: str = "") -> Marker:
    """With no frame of its own, it moves with the interactive marker."""
    part = Marker(type=kind, pose=placed(Pose(centre, UPRIGHT)), text=text)
    part.scale.x, part.scale.y, part.scale.z = size
    part.color = ColorRGBA(**dict(zip("rgba", rgba)))
    return part


def _marker(name: str, pose: Pose, frame: str, mode: int, parts: list[Marker]) -> InteractiveMarker:
    """With a zero stamp, RViz reports it in `frame`, whatever the fixed frame is."""
    body = Control(name=name, interaction_mode=mode, always_visible=True, markers=parts)
    return InteractiveMarker(
        header=header(0, frame), name=name, pose=placed(pose), scale=0.25, controls=[body]
    )


def gripper(pose: Pose, frame: str) -> InteractiveMarker:
    parts = [_part(Marker.CUBE, centre, size, _GREEN) for centre, size in _HAND]
    marker = _marker(GRIPPER, pose, frame, Control.MOVE_3D, parts)
    for axis, turn in _AXES.items():
        along = placed(Pose((0, 0, 0), Rotation.from_rotvec(turn, degrees=True).as_quat()))
        for name, mode in ("move", Control.MOVE_AXIS), ("rotate", Control.ROTATE_AXIS):
            marker.controls.append(
                Control(name=f"{name}_{axis}", interaction_mode=mode, orientation=along.orientation)
            )
    marker.menu_entries = [MenuEntry(id=entry, title=title) for entry, title in _MENU.items()]
    return marker


def sentence(text: str, beside: Pose, frame: str) -> InteractiveMarker:
    lines = textwrap.fill(text, 44)
    part = _part(Marker.TEXT_VIEW_FACING, (0, 0, 0.3), (0.01, 0.03, 0.03), _WHITE, lines)
    return _marker(SENTENCE, Pose(beside.position, UPRIGHT), frame, Control.NONE, [part])


def stop_button(frame: str) -> InteractiveMarker:
    parts = [
        _part(Marker.SPHERE, (0, 0, 0), (0.14, 0.14, 0.14), _RED),
        _part(Marker.TEXT_VIEW_FACING, (0, 0, 0.11), (0.02, 0.05, 0.05), _WHITE, "STOP"),
    ]
    return _marker(BUTTON, Pose(_BUTTON_AT, UPRIGHT), frame, Control.BUTTON, parts)
