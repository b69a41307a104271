"""What came of a replay."""

from dataclasses import dataclass, field


@dataclass
class GoalResult:
    time: float  # seconds into the bag
    target: str
    outcome: str  # "planned" or "failed"
    reason: str
    message: str
    scene_points: int
    source: str = ""
    duration: float | None = None  # seconds
    path_length: float | None = None  # metres that the TCP travels


@dataclass
class FaultCount:
    message: str  # of the first
    first_time: float
    frames: int = 0


@dataclass
class Report:
    chosen: dict[str, str]
    frames: int = 0
    frames_used: int = 0
    scene_points: int = 0  # at the end
    faults: dict[str, FaultCount] = field(default_factory=dict)  # by reason
    goals: list[GoalResult] = field(default_factory=list)

    def count(self, reason: str, message: str, time: float) -> None:
        self.faults.setdefault(reason, FaultCount(message, time)).frames += 1

    @property
    def clean(self) -> bool:
        return self.frames_used > 0 and all(goal.outcome == "planned" for goal in self.goals)
