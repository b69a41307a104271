"""The package's own driver for RealSense cameras."""

from mpinets_ros.formats.schema import Section


class RealSenseSettings(Section):
    serial: str = ""
