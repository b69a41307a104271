"""A goal, from its acceptance to its end."""

from dataclasses import dataclass
from typing import Any

from mpinets_ros.compiled import Array
from mpinets_ros.formats.settings.policy import PolicySettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.joints import ArmState
from mpinets_ros.perception.observation import Observation
from mpinets_ros.planning.follower import Follower
from mpinets_ros.planning.planner import Planner
from mpinets_ros.planning.trajectory import Trajectory


@dataclass
class Goal:
    id: str
    target: Pose | Array
    settings: PolicySettings  # as they were when it was accepted
    plan: tuple[ArmState, Trajectory] | None = None
    running: bool = False
    held_since: float | None = None  # the start of the present sensor fault
    waited: float = 0.0  # seconds, in all, of waiting for any other cause
    shown_at: float = 0.0  # when its path was last published

    def can_take_over(self, old: "Goal") -> bool:
        """Whether the old goal's motion may turn towards this one without braking."""
        steerable = self.settings.mode == "closed_loop" and self.settings.auto_execute
        return steerable and old.running and old.settings == self.settings

    def _options(self, start: ArmState) -> dict[str, Any]:
        return {
            "finger": start.finger,
            "margin": self.settings.margin,
            "speed": self.settings.speed,
        }

    def make_plan(self, planner: Planner, start: ArmState, observation: Observation) -> Trajectory:
        self.plan = start, planner.plan(start.q, self.target, observation, **self._options(start))
        return self.plan[1]

    def servo(self, planner: Planner) -> Follower:
        """In either mode, it sets out along the plan."""
        assert self.plan
        (start, path), horizon = self.plan, self.settings.horizon
        if self.settings.mode == "open_loop":
            return planner.follow(path, horizon=horizon)
        return planner.servo(
            start.q, self.target, horizon=horizon, path=path, **self._options(start)
        )
