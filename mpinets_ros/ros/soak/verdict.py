"""What a soak must show, judged by the simulator's true state and by the operating system."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mpinets_ros.ros.soak.faults import NEW_GOAL, NONE
from mpinets_ros.sim.report import Report

STILL = 0.004  # radians within which a joint counts as not moving
BRAKING = 0.8  # seconds from any end but arrival: the window under way, its tail, and the swing
LEAK = 5.0  # megabytes that a node may grow by
ARRIVING = 0.9  # the least share of undisturbed goals
PASSING = 0.1  # the least share of goals whose straight way is blocked


class Trial(NamedTuple):
    fault: str  # NONE too if the goal was over before its fault was due
    mode: str
    blocked: bool  # on the straight line in joint space
    outcome: str  # "arrived" only if the hand truly is at the goal; else the reason for the end
    message: str
    braking: float  # seconds from the end until the arm was still for good
    clearance: float


def moving_until(reports: Sequence[Report]) -> float:
    """The last time at which the arm was not where the last report has it."""
    away = np.abs(np.array([report.q for report in reports]) - reports[-1].q).max(axis=1) > STILL
    return max((report.time for report, off in zip(reports, away) if off), default=0.0)


def megabytes(pid: int) -> float:
    """Resident and private: shared libraries and the transport's fixed segments are left out."""
    status = Path(f"/proc/{pid}/status").read_text(errors="replace")
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) / 1000


def levels(samples: Sequence[float]) -> tuple[float, float]:
    """Of the second quarter and the last. The first is left for warming up."""
    quarters = np.array_split(np.repeat(samples, 4), 4)
    return float(np.median(quarters[1])), float(np.median(quarters[3]))


@dataclass
class Record:
    trials: list[Trial] = field(default_factory=list)
    memory: dict[str, list[float]] = field(default_factory=dict)  # a goal, since its node started
    incidents: list[str] = field(default_factory=list)  # violations, as they happened

    @property
    def violations(self) -> list[str]:
        found = list(self.incidents)
        for node, samples in self.memory.items():
            before, after = levels(samples)
            if after - before > LEAK:
                found.append(f"memory: the {node} node grew from {before:.0f} to {after:.0f} MB")
        calm = [t.outcome == "arrived" for t in self.trials if t.fault in (NONE, NEW_GOAL)]
        if sum(calm) < max(ARRIVING * len(calm), 1):
            found.append(f"too few arrivals: {sum(calm)} of {len(calm)} undisturbed goals")
        passed = sum(t.blocked and t.outcome == "arrived" for t in self.trials)
        if passed < int(PASSING * len(self.trials)):
            found.append(f"too few arrivals past an obstacle: {passed} of {len(self.trials)} goals")
        return found
