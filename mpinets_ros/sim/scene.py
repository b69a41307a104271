"""The scene file: what stands in the simulated cell."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from mpinets_ros.compiled import Array
from mpinets_ros.formats.config import Number, Quaternion, Section, Triple
from mpinets_ros.geometry.shapes import UPRIGHT, box, cylinder
from mpinets_ros.robot.limits import FINGER_OPEN, PANDA, READY

Length = Annotated[Number, Field(gt=0)]


class Solid(Section):
    """A box, with `size`, or a cylinder along its own z, with `radius` and `height`."""

    center: Triple
    quaternion_xyzw: Quaternion = UPRIGHT
    size: tuple[Length, Length, Length] | None = None
    radius: Length | None = None
    height: Length | None = None
    color: Triple = (0.75, 0.72, 0.66)
    speed: Number = Field(0.0, ge=0)  # m/s at which it goes where it is sent; 0 for fixed

    @property
    def shape(self) -> Array:
        if self.size and not (self.radius or self.height):
            return box(self.center, self.size, self.quaternion_xyzw)
        if self.radius and self.height and not self.size:
            return cylinder(self.center, self.radius, self.height, self.quaternion_xyzw)
        raise ValueError("give either `size`, or `radius` and `height`")

    @model_validator(mode="after")
    def _has_a_shape(self) -> "Solid":
        _ = self.shape
        return self


class Scene(Section):
    format_version: Literal[1]
    start: list[Number] = Field(READY.tolist(), min_length=7, max_length=7)
    finger: Number = Field(FINGER_OPEN, ge=0, le=FINGER_OPEN)
    solids: dict[str, Solid] = {}  # noqa: RUF012 (pydantic copies it)

    @model_validator(mode="after")
    def _starts_within_limits(self) -> "Scene":
        if not ((self.start > PANDA.lower) & (self.start < PANDA.upper)).all():
            raise ValueError(f"start must be within the joint limits, in radians: {self.start}")
        return self
