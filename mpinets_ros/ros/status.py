"""What the nodes say about themselves."""

from enum import Enum
from typing import NamedTuple


class State(str, Enum):
    # With no goal:
    STARTING = "starting"
    NOT_READY = "not_ready"
    READY = "ready"
    # With one:
    PLANNING = "planning"
    PLANNED = "planned"
    MOVING = "moving"
    WAITING = "waiting"
    HOLDING = "holding"  # at the target, and ready to give way
    # Each goal ends in exactly one of:
    ARRIVED = "arrived"
    STOPPED = "stopped"
    FAILED = "failed"


OUTCOMES = State.ARRIVED, State.STOPPED, State.FAILED


class Status(NamedTuple):
    state: State
    reason: str  # a code, or "" where the state says it all
    message: str
    goal_id: str = ""
    source: str = ""  # of the goal's first path: "policy" or "fallback"

    @property
    def arrived(self) -> bool:
        return self.state in (State.ARRIVED, State.HOLDING)


STARTING = Status(State.STARTING, "", "Compiling; the first start takes about a minute.")
READY = Status(State.READY, "", "Ready.")
