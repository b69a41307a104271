"""What the moveit node needs of MoveIt."""

from collections.abc import Sequence
from typing import Any, Protocol

Rows = Sequence[Sequence[float]]


class Backend(Protocol):
    """Calls raise Fault if MoveIt does not answer."""

    def scene(self) -> Any:
        """A moveit_msgs/PlanningScene with the world's objects and the robot's state."""

    def first_invalid(self, names: Sequence[str], rows: Rows) -> tuple[int, str] | None:
        """The first of these joint positions that collides, and a few words on how."""

    def close(self) -> None: ...
