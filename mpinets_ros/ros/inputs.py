"""What the policy node knows of the world, and whether that is fit to move on."""

import math
from dataclasses import dataclass

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.formats.settings.policy import PolicySettings
from mpinets_ros.formats.settings.robot import RobotSettings
from mpinets_ros.geometry.shapes import NO_SHAPES
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.joints import ArmState, JointHistory
from mpinets_ros.perception.observation import Observation

MOST_AHEAD = 0.03  # seconds that a stamp may lead this node's clock
AT_REST = 0.001, 0.1  # the arm has moved less than this many metres in this many seconds


@dataclass(frozen=True, eq=False)
class Carried:
    """Shapes in the TCP's frame."""

    attached: Array
    held: Array


def _check_age(what: str, age: float, limit: float, reason: str) -> None:
    if age > limit:
        raise Fault(reason, f"The newest {what} is {age:.2f} s old; the limit is {limit:g} s.")
    if age < -MOST_AHEAD:
        raise Fault(
            "clock_skew",
            f"The newest {what} is stamped {-age:.2f} s in the future. "
            "Check the clocks and use_sim_time.",
        )


class Inputs:
    """The node fills these in as messages arrive."""

    def __init__(self, robot: RobotSettings, attached: Array = NO_SHAPES) -> None:
        self.joints = JointHistory(robot)
        self.observation: Observation | None = None
        self.perception_fault: Fault | None = None
        self.unseen: Array | None = None
        self.controller_listens = False
        self.carried, self._carried_since = Carried(attached, NO_SHAPES), -math.inf

    def carry(self, stamp: float, attached: Array, held: Array) -> None:
        """These shapes go with the clouds that are stamped later than `stamp`."""
        old, new = (
            np.vstack([self.carried.attached, self.carried.held]),
            np.vstack([attached, held]),
        )
        if old.shape == new.shape and np.allclose(old, new, rtol=0, atol=1e-6):
            self._carried_since = min(self._carried_since, stamp)  # the clock may have gone back
        else:
            self.carried, self._carried_since = Carried(attached, held), stamp

    def arm(self, now: float, settings: PolicySettings) -> ArmState:
        """The newest joint state. Raises Fault unless it is fresh."""
        state = self.joints.require()
        age = now - self.joints.stamp
        _check_age("joint state", age, settings.max_joint_age, "stale_joint_states")
        return state

    def scene(self, now: float, settings: PolicySettings) -> Observation:
        """The newest observation. Raises Fault unless it is fresh and perception stands by it."""
        if self.perception_fault:
            raise Fault(self.perception_fault.reason, str(self.perception_fault))
        if self.observation is None:
            raise Fault("no_cloud", "No cloud has arrived from the perception node.")
        if self.observation.stamp <= self._carried_since:
            raise Fault("no_cloud", "No cloud has arrived since what the hand carries changed.")
        if self.unseen is None and settings.unseen_space != "free":
            raise Fault("no_cloud", "No map of unseen space has arrived from the perception node.")
        _check_age("cloud", now - self.observation.stamp, settings.max_cloud_age, "stale_cloud")
        return self.observation

    def check(self, now: float, settings: PolicySettings) -> tuple[ArmState, Observation]:
        """Raises Fault unless the arm may move."""
        result = self.arm(now, settings), self.scene(now, settings)
        if not self.controller_listens:
            raise Fault("no_controller", f"Nothing subscribes to {settings.controller_topic}.")
        return result

    def at_rest(self, since: float) -> bool:
        """Whether the arm has settled, judged by joint states later than `since`."""
        state, (metres, seconds) = self.joints.require(), AT_REST
        if self.joints.stamp - seconds < since:
            return False
        # Two looks back, because a swing passes each place twice.
        earlier = [self.joints.at(self.joints.stamp - back) for back in (seconds / 2, seconds)]
        return all(q is not None and state.distance(state._replace(q=q)) < metres for q in earlier)
