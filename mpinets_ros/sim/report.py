"""The simulator's verdict, from the true state of its world."""

from typing import NamedTuple


class Report(NamedTuple):
    # Now:
    time: float
    q: list[float]
    finger: float  # how far each is open
    hand: list[float]  # the position of the TCP
    clearance: float  # metres between the moving links and the nearest solid
    tracking_error: float  # metres between any part of the arm and where it is commanded to be
    movers: dict[str, list[float]]  # the centre of each solid that can move
    loose: dict[str, list[float]]  # the centre, then the quaternion_xyzw, of each loose solid
    held: list[str]  # those of them that both fingers touch
    gripping: bool  # whether the fingers are still on their way
    # Since the start:
    commands: int
    contacts: list[str]
    broken_limits: list[str]
    rejections: list[str]

    @property
    def faults(self) -> list[str]:
        return (
            [f"contact between {bodies}" for bodies in self.contacts]
            + [f"broken limit: {limit}" for limit in self.broken_limits]
            + [f"trajectory rejected: {reason}" for reason in self.rejections]
        )
