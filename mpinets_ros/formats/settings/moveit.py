"""The link to MoveIt."""

from typing import Literal

from pydantic import Field

from mpinets_ros.formats.schema import Section


class MoveItSettings(Section):
    backend: Literal["move_group", "moveit_py"] = "move_group"
    group: str = ""
    namespace: str = Field(default="", pattern=r"^(/[A-Za-z_][A-Za-z0-9_]*)*$")
    srdf: str = ""
