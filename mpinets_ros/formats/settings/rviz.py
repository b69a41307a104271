"""How clicks in RViz become goals."""

from pydantic import Field

from mpinets_ros.formats.schema import Number, Section


class RvizSettings(Section):
    standoff: Number = Field(default=0.1, ge=0.02, le=0.5)
