"""When simulated time may advance."""

import math
from collections import deque

LEAD = 0.015  # seconds that the world may run on past a frame that is still being processed
PATIENCE = 8.0  # seconds of wall time after which the pipeline counts as dead
RECOVERY = 0.2  # seconds after a release in which frames may go unanswered


class Lockstep:
    """Holds the world back while the pipeline is busy, so that a slow computer slows the world.

    Before the pipeline's first answer, and once it stops answering, the world runs free.
    """

    def __init__(self, behind: float = 0.0) -> None:
        """`behind`: how much older than its frame the stamp of an answer may be."""
        self.engaged, self._behind = False, behind
        self._unanswered: deque[tuple[float, float]] = deque(maxlen=100)  # stamp, time of sending
        self._waiting_since, self._released = math.inf, -math.inf

    def sent(self, stamp: float, time: float) -> None:
        if time > self._released + RECOVERY:
            self._unanswered.append((stamp, time))

    def answered(self, stamp: float) -> None:
        while any(-1e-5 < own - stamp < self._behind + 1e-5 for own, _ in self._unanswered):
            self._unanswered.popleft()
            self.engaged, self._waiting_since = True, math.inf

    def release(self, time: float) -> None:
        """Run free until a later frame is answered."""
        self.engaged, self._released = False, time
        self._unanswered.clear()

    def may_advance(self, time: float, wall: float) -> bool:
        if not (self.engaged and self._unanswered) or time < self._unanswered[0][1] + LEAD:
            return True
        self._waiting_since = min(self._waiting_since, wall)
        if wall - self._waiting_since < PATIENCE:
            return False
        self.release(time)
        return True
