"""The life of a goal: plan, preview, execute, hold, end. It decides when the arm may move."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from mpinets_ros import Planner, PlanningError, Pose
from mpinets_ros.compiled import Array
from mpinets_ros.formats.config import PolicySettings
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.joints import ArmState
from mpinets_ros.perception.observation import Observation
from mpinets_ros.ros.inputs import Inputs
from mpinets_ros.ros.motion import Clock, Motion
from mpinets_ros.ros.status import OUTCOMES, READY, STARTING, State, Status

if TYPE_CHECKING:
    from mpinets_ros.planning.trajectory import Trajectory

SAME_PLACE = 0.005  # metres within which the arm counts as not having moved


class Outputs(Protocol):
    def send(self, stamp: float, times: Array, states: Array) -> None: ...
    def report(self, status: Status) -> None: ...
    def show(self, path: Array) -> None: ...


@dataclass
class Goal:
    id: str
    target: Pose | Array
    settings: PolicySettings
    plan: "tuple[ArmState, Trajectory] | None" = None
    running: bool = False
    held: float = 0.0  # seconds of the present sensor fault
    waited: float = 0.0  # seconds, in all, of waiting for any other cause


class Pilot:
    """Call `update` often, with `fresh=True` for each new observation. Only those move the arm."""

    def __init__(self, planner: Planner, inputs: Inputs, outputs: Outputs, clock: Clock) -> None:
        self._planner, self._inputs, self._outputs, self._clock = planner, inputs, outputs, clock
        self._goal: Goal | None = None
        self._motion: Motion | None = None  # the running one, or else the last
        self._status = self._readiness = STARTING
        self._now = -math.inf

    def accept(self, goal_id: str, target: Pose | Array, settings: PolicySettings) -> None:
        old, goal = self._goal, Goal(goal_id, target, settings)
        steerable = settings.mode == "closed_loop" and settings.auto_execute
        if old and old.running and steerable and old.settings == settings:
            old.running, goal.running = False, True  # the motion passes to the new goal unbraked
        self._end(State.STOPPED, "replaced", "A new goal replaced this one.")
        self._goal = goal
        self._say(State.PLANNING, "", "Planning.")
        if goal.running and self._motion:
            try:
                self._motion.servo.retarget(target)
            except (PlanningError, ValueError) as error:
                self._fail(error)

    def refuse(self, goal_id: str, error: ValueError) -> None:
        """A malformed goal still replaces the old one: its sender wants the arm elsewhere."""
        self._end(State.STOPPED, "replaced", "A new goal replaced this one.")
        self._outputs.report(Status(State.FAILED, "bad_goal", _sentence(error), goal_id))

    def execute(self) -> None:
        """Run the previewed path, or raise Fault."""
        goal = self._goal
        if not goal or not goal.plan or goal.running:
            raise Fault("nothing_planned", "No planned goal is waiting to be executed.")
        arm, _ = self._inputs.check(self._clock(), goal.settings)
        if arm.distance(goal.plan[0]) > SAME_PLACE:
            fault = Fault("arm_moved", "The arm has moved since planning. Send the goal again.")
            self._fail(fault)
            raise fault
        self._run(goal, *goal.plan)

    def stop(self, reason: str = "requested", message: str = "Stopped on request.") -> None:
        self._end(State.STOPPED, reason, message)

    def update(self, settings: PolicySettings, fresh: bool = False) -> None:
        now, goal = self._clock(), self._goal
        elapsed, self._now = now - self._now, now
        if elapsed < 0:
            self._motion = self._inputs.observation = None  # their times mean nothing now
            self._fail(Fault("clock_jump", f"The clock went back by {-elapsed:.2f} s."))
        elif goal is None:
            self._report_readiness(now, settings)
        else:
            try:
                self._pursue(goal, now, elapsed, fresh)
            except (Fault, PlanningError) as error:
                self._fail(error)

    def _report_readiness(self, now: float, settings: PolicySettings) -> None:
        try:
            self._inputs.check(now, settings)
            status = READY
        except Fault as fault:
            status = Status(State.NOT_READY, fault.reason, str(fault))
        if status[:2] != self._readiness[:2]:
            self._readiness = status
            self._outputs.report(status)

    def _pursue(self, goal: Goal, now: float, elapsed: float, fresh: bool) -> None:
        if self._status.state is State.WAITING and not goal.held:
            goal.waited += elapsed
            if goal.waited > goal.settings.wait_timeout:
                raise Fault(self._status.reason, f"Gave up waiting. {self._status.message}")
        motion = self._motion if goal.running else None
        if motion:
            stamp, limit = self._inputs.joints.stamp, goal.settings.max_tracking_error
            motion.check_tracking(stamp, self._inputs.joints.require(), limit)
        try:
            arm, observation = self._inputs.check(now, goal.settings)
        except Fault as fault:
            # No window follows the last, so the arm brakes along a checked curve.
            goal.held += max(elapsed, 1e-9) if goal.held else 1e-9
            if goal.held > goal.settings.sensor_timeout or (
                motion and fault.reason == "no_controller"
            ):
                raise
            self._say(State.WAITING, fault.reason, str(fault))
            return
        if not fresh:
            return
        goal.held = 0.0
        if motion:
            self._step(motion, observation)
        elif goal.plan:
            self._say(State.PLANNED, "", f"A path of {goal.plan[1].duration:.1f} s awaits execute.")
        else:
            self._plan(goal, arm, observation)

    def _plan(self, goal: Goal, arm: ArmState, observation: Observation) -> None:
        last = self._motion.reference if self._motion else None
        if not self._inputs.at_rest(since=last.end if last else -math.inf):
            self._say(State.WAITING, "arm_moving", "The arm has not come to rest.")
            return
        if last and arm.distance(held := ArmState(last.rest, arm.finger)) < SAME_PLACE:
            arm = held  # the controller's steady error must not become a step in its reference
        self._say(State.PLANNING, "", "Planning.")
        options = {
            "finger": arm.finger,
            "margin": goal.settings.margin,
            "speed": goal.settings.speed,
        }
        try:
            trajectory = self._planner.plan(arm.q, goal.target, observation, **options)
        except ValueError as error:
            raise Fault("bad_goal", _sentence(error)) from None
        goal.plan = arm, trajectory
        self._outputs.show(trajectory.at(trajectory.knot_times))
        if goal.settings.auto_execute:
            self._run(goal, arm, trajectory)
        else:
            self._say(State.PLANNED, "", f"A path of {trajectory.duration:.1f} s awaits execute.")

    def _run(self, goal: Goal, start: ArmState, trajectory: "Trajectory") -> None:
        settings = goal.settings
        options = {"horizon": settings.horizon, "margin": settings.margin, "speed": settings.speed}
        if settings.mode == "open_loop":
            servo = self._planner.follow(trajectory, **options)
        else:
            servo = self._planner.servo(
                start.q, goal.target, finger=start.finger, path=trajectory, **options
            )
        self._motion = Motion(servo, start, settings.command_delay, self._clock, self._outputs.send)
        goal.running = True
        self._say(State.MOVING, "", "Moving.")

    def _step(self, motion: Motion, observation: Observation) -> None:
        status = motion.step(observation)
        if status is None:
            self._say(
                State.WAITING, "overloaded", "Planning took longer than command_delay allows."
            )
        elif status.state == "waiting":
            self._say(State.WAITING, status.reason, status.message)
        elif status.state == "arrived" and self._inputs.at_rest(since=motion.reference.end):
            self._end(State.ARRIVED, status.reason, status.message)
        else:
            self._say(State.MOVING, "", "Moving.")

    def _fail(self, error: Exception) -> None:
        reason = getattr(error, "reason", "bad_goal")
        self._end(State.FAILED, getattr(reason, "value", reason), _sentence(error))

    def _end(self, state: State, reason: str, message: str) -> None:
        if self._goal:
            if self._goal.running and self._motion:
                self._motion.brake()
            self._say(state, reason, message)
            self._goal = None

    def _say(self, state: State, reason: str, message: str) -> None:
        assert self._goal
        source = self._goal.plan[1].source if self._goal.plan else ""
        status = Status(state, reason, message, self._goal.id, source)
        if state in OUTCOMES or status[:2] != self._status[:2]:
            self._outputs.report(status)
        self._status = status


def _sentence(error: Exception) -> str:
    text = str(error)
    return text[:1].upper() + text[1:].rstrip(".") + "."
