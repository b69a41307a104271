"""The arguments of `static_transform_publisher`, read from the files that start it."""

import ast
import shlex
from typing import Any
from xml.etree import ElementTree

from scipy.spatial.transform import Rotation

PROGRAM = "static_transform_publisher"
_XYZ, _XYZW, _YPR = ("x", "y", "z"), ("qx", "qy", "qz", "qw"), ("yaw", "pitch", "roll")
_FRAMES = "frame-id", "child-frame-id"


def in_python(source: bytes) -> list[list[str]]:
    """Each publisher's arguments. The file is parsed, and never run."""
    found = []
    for call in ast.walk(ast.parse(source)):
        given = {keyword.arg: keyword.value for keyword in getattr(call, "keywords", [])}
        if getattr(given.get("executable"), "value", None) == PROGRAM and "arguments" in given:
            try:
                found.append([str(word) for word in ast.literal_eval(given["arguments"])])
            except (ValueError, TypeError):
                raise ValueError(
                    f"line {given['arguments'].lineno}: the arguments must be written out as a "
                    "list, because the file is not run; or launch it and set `calibration: tf`"
                ) from None
    return found


def in_xml(source: bytes) -> list[list[str]]:
    return _of_nodes([node.attrib for node in ElementTree.fromstring(source).iter("node")])


def in_yaml(actions: list[Any]) -> list[list[str]]:
    return _of_nodes([action["node"] for action in actions if "node" in action])


def _of_nodes(nodes: list[dict[str, str]]) -> list[list[str]]:
    publishers = [node for node in nodes if PROGRAM in (node.get("exec"), node.get("type"))]
    return [shlex.split(node.get("args", "")) for node in publishers]


def in_shell(text: str) -> list[list[str]]:
    """From command lines, or from one line of bare arguments."""
    joined = text.replace("\r", "").replace("\\\n", " ")
    lines = [shlex.split(line.rstrip("&; "), comments=True) for line in joined.splitlines()]
    commands = [words[words.index(PROGRAM) + 1 :] for words in lines if PROGRAM in words]
    return commands or [words for words in lines if words]


def _named(words: list[str]) -> dict[str, str]:
    if any(word.startswith("--") for word in words):
        flags = [f"--{name}" for name in (*_XYZ, *_XYZW, *_YPR, *_FRAMES)]
        if unknown := [word for word in words[::2] if word not in flags]:
            raise ValueError(f"'{unknown[0]}' is not an option of {PROGRAM}")
        if len(words) % 2:
            raise ValueError(f"{words[-1]} has no value")
        return {flag[2:]: value for flag, value in zip(words[::2], words[1::2])}
    if len(words) > 8 and words[-1].replace(".", "").isdigit():  # the period of ROS 1's `tf`
        words = words[:-1]
    if len(words) not in (8, 9):
        raise ValueError(
            "the arguments must be x y z, then qx qy qz qw or yaw pitch roll, then two frames, "
            f"not '{' '.join(words)[:100]}'"
        )
    return dict(zip((*_XYZ, *(_YPR if len(words) == 8 else _XYZW), *_FRAMES), words))


def transform_of(words: list[str]) -> dict[str, Any]:
    """One publisher's arguments, under the keys of a calibration."""
    given = _named(words[: words.index("--ros-args")] if "--ros-args" in words else words)
    if missing := [name for name in _FRAMES if name not in given]:
        raise ValueError(f"--{missing[0]} is missing")

    def numbers(names: tuple[str, ...]) -> list[float]:
        return [float(given.get(name, name == "qw")) for name in names]

    quaternion = numbers(_XYZW)
    if given.keys() & _YPR:
        if given.keys() & _XYZW:
            raise ValueError("give a quaternion or roll, pitch and yaw, not both")
        quaternion = Rotation.from_euler("ZYX", numbers(_YPR)).as_quat().tolist()
    return {
        "parent_frame": given["frame-id"].lstrip("/"),  # ROS 1 allowed a leading slash
        "camera_frame": given["child-frame-id"].lstrip("/"),
        "position": numbers(_XYZ),
        "quaternion_xyzw": quaternion,
    }
