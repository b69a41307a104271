"""The scene file: what stands in the simulated cell."""

from typing import Literal

from pydantic import Field, model_validator

from mpinets_ros.formats.schema import Number, Section, Triple
from mpinets_ros.formats.settings.cell import Solid
from mpinets_ros.robot.limits import FINGER_OPEN, PANDA, READY


class SceneSolid(Solid):
    color: Triple = (0.75, 0.72, 0.66)
    speed: Number = Field(0.0, ge=0)  # m/s at which it goes where it is sent; 0 for fixed


class Scene(Section):
    format_version: Literal[1]
    start: list[Number] = Field(READY.tolist(), min_length=7, max_length=7)
    finger: Number = Field(FINGER_OPEN, ge=0, le=FINGER_OPEN)
    solids: dict[str, SceneSolid] = {}  # noqa: RUF012 (pydantic copies it)

    @model_validator(mode="after")
    def _starts_within_limits(self) -> "Scene":
        if not ((self.start > PANDA.lower) & (self.start < PANDA.upper)).all():
            raise ValueError(f"start must be within the joint limits, in radians: {self.start}")
        return self
