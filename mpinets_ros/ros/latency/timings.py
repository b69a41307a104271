"""From the times of messages to each frame's latency."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mpinets_ros.compiled import Array

Stamp = int  # microseconds: of a frame, and of the cloud and the heartbeat that come of it
STAGES = "image sent", "perception", "policy", "command sent"


def microseconds(sec: int, nanosec: int) -> Stamp:
    """The nodes hold a stamp as a float, which changes it by up to 0.12 µs."""
    return sec * 10**6 + round(nanosec / 1000)


class Timings(NamedTuple):
    stages: Array  # (n, 4) seconds, for each frame that led to a command
    frames: int
    skipped: int  # frames that the policy node never finished with
    seconds: float
    joint_states: int


@dataclass
class Timeline:
    """Times are of the wall clock."""

    frames: list[tuple[Stamp, float, float]] = field(default_factory=list)  # around `publish`
    clouds: dict[Stamp, float] = field(default_factory=dict)  # when each was sent
    answers: list[tuple[Stamp, float]] = field(default_factory=list)  # each heartbeat, likewise
    commands: list[tuple[float, float]] = field(default_factory=list)  # sent, and arrived
    joint_states: list[float] = field(default_factory=list)

    def between(self, begin: float, end: float) -> Timings:
        """The policy node sends a frame's command, if any, just before that frame's heartbeat."""
        frames = [frame for frame in self.frames if begin <= frame[1] < end]
        answers, stages = dict(self.answers[:]), []
        for stamp, before, after in frames:
            if stamp in answers:
                cloud, done = self.clouds[stamp], answers[stamp]
                since = max([cloud, *(sent for sent in answers.values() if sent < done)])
                if own := [times for times in self.commands if since < times[0] <= done]:
                    stages.append(np.diff([before, after, cloud, *own[-1]]))
        return Timings(
            np.reshape(stages, (-1, len(STAGES))),
            len(frames),
            sum(stamp not in answers for stamp, _, _ in frames),
            end - begin,
            sum(begin <= time < end for time in self.joint_states),
        )
