"""The link to MoveIt."""

from mpinets_ros.formats.schema import Section


class MoveItSettings(Section):
    group: str = ""
