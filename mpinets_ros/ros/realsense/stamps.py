"""How old a frame is, from the SDK's timestamp."""

import math
from collections import deque

WINDOW = 150  # frames: long enough to hold a prompt one, short enough to follow a drifting clock
PLAUSIBLE = -0.005, 0.2  # seconds from capture to arrival


class FrameAges:
    """A timestamp on the host's clock is believed while frames arrive a plausible time after it.

    Any other (the camera's own clock, or a mapping to the host's that has gone wrong) is tied to
    the host's clock at the promptest recent frame. So a frame that was held up still shows its age.
    """

    def __init__(self) -> None:
        self._delays: deque[float] = deque(maxlen=WINDOW)
        self._last = -math.inf

    def age(self, timestamp: float, on_host_clock: bool, now: float) -> float:
        """All in seconds. `now` is the host's system time."""
        if timestamp <= self._last:  # the clock was reset, or wrapped round
            self._delays.clear()
        self._last = timestamp
        self._delays.append(now - timestamp)
        least = min(self._delays)
        believed = on_host_clock and PLAUSIBLE[0] <= least <= PLAUSIBLE[1]
        return max(now - timestamp - (0.0 if believed else least), 0.0)
