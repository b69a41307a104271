"""The package's own driver for RealSense cameras."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from mpinets_ros.formats.schema import Name, Section


def _as_typed(serial: Any) -> Any:
    """A D400's serial is twelve digits, which YAML reads as a number: in octal after a zero."""
    if type(serial) is int and serial < 8**11:
        return f"{serial:012o}"
    return f"{serial:012.0f}" if type(serial) in (int, float) else serial


class RealSenseSettings(Section):
    serial: Annotated[str, BeforeValidator(_as_typed)] = ""
    name: Name = "camera"
    profile: str = Field(default="", pattern=r"^(\d+x\d+x\d+)?$")
