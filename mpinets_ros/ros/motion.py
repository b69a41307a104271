"""One run of a servo: its windows go to the controller in time, or not at all."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mpinets_ros.compiled import Array
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.joints import ArmState
from mpinets_ros.perception.observation import Observation
from mpinets_ros.ros.reference import Reference

if TYPE_CHECKING:
    from mpinets_ros.planning.servo import Servo

TRANSIT = 0.02  # seconds of the command delay that are kept for the way to the controller

Clock = Callable[[], float]
Send = Callable[[float, Array, Array], None]  # the stamp, times from it, and (n, 3, 7) states


class Motion:
    def __init__(
        self, servo: "Servo", start: ArmState, delay: float, clock: Clock, send: Send
    ) -> None:
        self.servo, self.reference = servo, Reference(start.q)
        self._finger, self._delay, self._clock, self._send = start.finger, delay, clock, send
        self._origin = clock()  # of the servo's time: a float of the epoch resolves only 0.2 µs

    def step(self, observation: Observation) -> Any:
        """Send the next window. Returns its status, or None if it took too long to be sent."""
        begin = self._clock() + self._delay
        window = self.servo.step(begin - self._origin, observation)
        return window.status if self._deliver(begin, window) else None

    def brake(self) -> None:
        """Should this come too late, the last window brakes by itself."""
        begin = self._clock() + self._delay
        self._deliver(begin, self.servo.stop(begin - self._origin))

    def _deliver(self, begin: float, window: Any) -> bool:
        now = self._clock()
        if not begin - self._delay <= now <= begin - TRANSIT:
            self.servo.withdraw()
            return False
        if self.reference.extend(begin, window):
            self._send(now, *self.reference.points(now))
        return True

    def check_tracking(self, stamp: float, arm: ArmState, limit: float) -> None:
        """Raises Fault if the arm, or a finger, is not where the checked curve has it."""
        error = arm.distance(ArmState(self.reference.state(stamp)[0], self._finger))
        if error > limit:
            raise Fault(
                "tracking_error",
                f"The arm is {1000 * error:.0f} mm from where it was sent; the limit is "
                f"{1000 * limit:.0f} mm. It may be blocked, or its controller stopped.",
            )
