"""One run of a servo: its windows go to the controller in time, or not at all."""

from collections.abc import Callable

from mpinets_ros.compiled import Array
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.joints import ArmState
from mpinets_ros.perception.observation import Observation
from mpinets_ros.planning.follower import Follower
from mpinets_ros.planning.trajectory import Status, Window
from mpinets_ros.ros.reference import Reference

TRANSIT = 0.02  # seconds of the command delay that are kept for the way to the controller

Clock = Callable[[], float]
Send = Callable[[float, Array, Array], None]  # the stamp, times from it, and (n, 3, 7) states


class Stream:
    def __init__(
        self, servo: Follower, start: ArmState, delay: float, clock: Clock, send: Send
    ) -> None:
        self.servo, self.reference = servo, Reference(start.q)
        self._finger, self._delay, self._clock, self._send = start.finger, delay, clock, send
        # The servo's time counts from here: a float of the epoch resolves only 0.2 µs.
        self._origin = self._latest = clock()

    def step(self, observation: Observation) -> Status | None:
        """Send the next window. Returns its status, or None if it took too long to be sent."""
        return self._deliver(lambda t: self.servo.step(t, observation))

    def brake(self) -> None:
        """Should this come too late, the last window brakes by itself."""
        self._deliver(self.servo.stop)

    def _deliver(self, window_at: Callable[[float], Window]) -> Status | None:
        asked = self._clock()
        if asked < self._latest:  # the clock went back
            return None
        self._latest, begin = asked, asked + self._delay
        window = window_at(begin - self._origin)
        now = self._clock()
        if not asked <= now <= begin - TRANSIT:
            self.servo.withdraw()
            return None
        if self.reference.extend(begin, window):
            self._send(now, *self.reference.points(now))
        return window.status

    def check_tracking(self, stamp: float, arm: ArmState, limit: float) -> None:
        """Raises Fault if the arm, or a finger, is not where the checked curve has it."""
        error = arm.distance(ArmState(self.reference.state(stamp)[0], self._finger))
        if error > limit:
            raise Fault(
                "tracking_error",
                f"The arm is {1000 * error:.0f} mm from where it was sent; the limit is "
                f"{1000 * limit:.0f} mm. It may be blocked, or its controller stopped.",
            )
