"""When simulated time may advance."""

import math
from collections import deque

LEAD = 0.015  # seconds that the world may run on past a frame that is still being processed
PATIENCE = 8.0  # seconds of wall time after which the pipeline counts as dead


class Lockstep:
    """Holds the world back while the pipeline is busy, so that a slow computer slows the world.

    Before the pipeline's first answer, and once it stops answering, the world runs free.
    """

    def __init__(self) -> None:
        self._unanswered: deque[float] = deque()
        self._engaged, self._waiting_since = False, math.inf

    def captured(self, stamp: float) -> None:
        if self._engaged:
            self._unanswered.append(stamp)

    def answered(self, stamp: float) -> None:
        self._engaged, self._waiting_since = True, math.inf
        while self._unanswered and self._unanswered[0] <= stamp + 1e-6:
            self._unanswered.popleft()

    def may_advance(self, time: float, wall: float) -> bool:
        if not self._unanswered or time < self._unanswered[0] + LEAD:
            return True
        self._waiting_since = min(self._waiting_since, wall)
        if wall - self._waiting_since < PATIENCE:
            return False
        self._engaged = False
        self._unanswered.clear()
        return True
