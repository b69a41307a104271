"""Decides when the arm may move: it plans, previews, executes, holds and ends goals."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.formats.settings.policy import PolicySettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.fault import Fault
from mpinets_ros.perception.joints import ArmState
from mpinets_ros.perception.observation import Observation
from mpinets_ros.planning.errors import PlanningError
from mpinets_ros.planning.planner import Planner
from mpinets_ros.planning.request import checked_target
from mpinets_ros.planning.servo import Servo
from mpinets_ros.planning.trajectory import Trajectory
from mpinets_ros.ros.goal import Goal, Plan, unseen_lines
from mpinets_ros.ros.inputs import MOST_AHEAD, Inputs
from mpinets_ros.ros.status import OUTCOMES, READY, STARTING, State, Status
from mpinets_ros.ros.stream import SAME_PLACE, Clock, Stream

PATH_PERIOD = 0.2  # seconds between publications of a path that keeps changing
_REPLACED = State.STOPPED, "replaced", "A new goal replaced this one."
_UNSETTLED = State.WAITING, "arm_moving", "The arm has not come to rest."


class Outputs(Protocol):
    def prepare(self, stamp: float, times: Array, states: Array) -> Callable[[], None]: ...
    def report(self, status: Status) -> None: ...
    def show(self, path: Array, unseen: Array) -> None: ...
    def offer(self, stamp: float, plan: Trajectory | None) -> None: ...


class Pilot:
    """Call `update` often, with `fresh=True` for each new observation. Only those move the arm."""

    def __init__(self, planner: Planner, inputs: Inputs, outputs: Outputs, clock: Clock) -> None:
        self._planner, self._inputs, self._outputs, self._clock = planner, inputs, outputs, clock
        self._goal: Goal | None = None
        self._stream: Stream | None = None  # the running one, or else the last
        self._status = self._readiness = STARTING
        self._now = -math.inf

    @property
    def plan(self) -> Plan | None:
        return self._goal.plan if self._goal else None

    def accept(self, goal_id: str, target: Pose | Array, settings: PolicySettings) -> None:
        try:
            old, goal = (
                self._goal,
                Goal(goal_id, checked_target(target, self._planner.limits), settings),
            )
        except ValueError as error:
            self.refuse(goal_id, error)
            return
        servo = self._stream and self._stream.servo
        if old and isinstance(servo, Servo) and goal.can_take_over(old, servo.options):
            old.running, goal.running, goal.carried = False, True, old.carried
            servo.retarget(goal.target)
        self._end(*_REPLACED)
        self._goal = goal
        self._say(State.PLANNING, "", "Planning.")

    def refuse(self, goal_id: str, error: ValueError) -> None:
        """A malformed goal still replaces the old one: its sender wants the arm elsewhere."""
        self._end(*_REPLACED)
        self._outputs.report(Status(State.FAILED, "bad_goal", f"Refused: {error}.", goal_id))

    def judge(self, valid: bool, message: str) -> None:
        """Take a verdict on the present plan."""
        assert self.plan
        if valid:
            self.plan.approved = True
        else:
            self._end(State.FAILED, "not_validated", message)

    def execute(self) -> None:
        """Run the previewed path, checked again, or raise Fault."""
        goal = self._goal
        if not goal or not goal.plan or self._status.state is not State.PLANNED:
            now = f" {self._status.message}" if goal else ""
            raise Fault("nothing_planned", f"No planned goal is waiting to be executed.{now}")
        arm, observation = self._inputs.check(self._clock(), goal.settings)
        self._require_unmoved(goal.plan, arm)
        view = goal.view(observation, self._inputs.unseen)
        if not self._planner.is_clear(goal.plan.trajectory, view):
            raise Fault("path_blocked", "The previewed path is no longer clear.")
        self._run(goal, goal.plan)

    def _require_unmoved(self, plan: Plan, arm: ArmState) -> None:
        if arm.distance(plan.start) > SAME_PLACE:
            fault = Fault("arm_moved", "The arm has moved since planning. Send the goal again.")
            self._end(State.FAILED, fault.reason, str(fault))
            raise fault

    def stop(self, reason: str = "stop_requested", message: str = "Stopped on request.") -> None:
        self._end(State.STOPPED, reason, message)

    def update(self, settings: PolicySettings, fresh: bool = False) -> None:
        now, before = self._clock(), self._now
        self._now = now
        if not self._inputs.controller_listens and not (self._goal and self._goal.running):
            self._stream = None  # what the next controller holds has nothing to do with it
        if now < before:
            self._start_over(before)
        joints = self._inputs.joints
        if self._stream and self._stream.outdated and joints.stamp <= now + MOST_AHEAD:
            self._stream.restate(joints.at(joints.stamp))
        if self._stream and self._stream.strained and self._is_settled(settings):
            self._stream.release(self._inputs.joints.require())
        if not self._goal:
            self._report_readiness(settings)
            return
        try:
            self._pursue(self._goal, now - before, fresh)
        except (Fault, PlanningError) as error:
            self._end(State.FAILED, str(error.reason), str(error))

    def _start_over(self, before: float) -> None:
        """The clock went back, so the times of all that is known mean nothing."""
        self._inputs.observation = None
        if self._stream:
            self._stream.outdated = self._stream.outdated or before
        if self._goal:
            self._goal.running = False
        self._end(State.FAILED, "clock_jump", f"The clock went back by {before - self._now:.2f} s.")

    def _is_settled(self, settings: PolicySettings) -> bool:
        """Whether fresh joint states show the arm at rest, after all that it was sent."""
        try:
            self._inputs.arm(self._now, settings)
        except Fault:
            return False
        return self._inputs.at_rest(self._stream.reference.end if self._stream else -math.inf)

    def _report_readiness(self, settings: PolicySettings) -> None:
        try:
            self._inputs.check(self._now, settings)
            status = READY
        except Fault as fault:
            status = Status(State.NOT_READY, fault.reason, str(fault))
        if status[:2] != self._readiness[:2]:
            self._readiness = status
            self._outputs.report(status)

    def _pursue(self, goal: Goal, elapsed: float, fresh: bool) -> None:
        if self._status.state is State.WAITING and goal.held_since is None:
            goal.waited += elapsed
            if goal.waited > goal.settings.wait_timeout:
                raise Fault(self._status.reason, f"Gave up waiting. {self._status.message}")
        if goal.carried and goal.carried is not self._inputs.carried:
            raise Fault("objects_changed", "What the hand carries has changed since planning.")
        stream, joints = self._stream if goal.running else None, self._inputs.joints
        if stream:
            if elapsed > max(goal.settings.sensor_timeout, 1.0):
                message = f"This node stalled, or the clock leapt ahead, for {elapsed:.1f} s."
                raise Fault("stalled", message)
            stream.check_tracking(joints.stamp, joints.require(), goal.settings.tracking_limit)
        try:
            arm, observation = self._inputs.check(self._now, goal.settings)
        except Fault as fault:
            self._hold(goal, fault)
            return
        if not fresh:
            return
        goal.held_since, observation = None, goal.view(observation, self._inputs.unseen)
        if stream:
            self._step(goal, stream, observation)
        elif not goal.plan:
            self._plan(goal, arm, observation)
        elif not goal.plan.is_approved(self._now):
            self._say(State.PLANNING, "validating", "Waiting for a verdict on the plan.")
        elif goal.settings.auto_execute:
            self._require_unmoved(goal.plan, arm)
            self._run(goal, goal.plan)
        elif observation.stamp > goal.plan.stamp:
            # Not sooner: an execute that was called during planning must find nothing planned.
            self._say(State.PLANNED, goal.plan.reason, goal.plan.sentence)

    def _hold(self, goal: Goal, fault: Fault) -> None:
        """No window follows the last, so the arm brakes along a checked curve."""
        if goal.held_since is None:
            goal.held_since = self._now
        abandoned = goal.running and not self._inputs.controller_listens
        if abandoned or self._now - goal.held_since > goal.settings.sensor_timeout:
            self._readiness = STARTING  # so that the fault, and its end, are announced
            raise fault
        self._say(State.WAITING, fault.reason, str(fault))

    def _plan(self, goal: Goal, arm: ArmState, observation: Observation) -> None:
        if not self._is_settled(goal.settings):
            self._say(*_UNSETTLED)
            return
        last = self._stream.reference if self._stream else None
        if last and arm.distance(held := ArmState(last.rest, arm.finger)) < SAME_PLACE:
            arm = held  # the controller's steady error must not become a step in its reference
        self._say(State.PLANNING, "", "Planning.")
        try:
            plan = goal.make_plan(self._planner, arm, self._inputs.carried, observation)
        except ValueError as error:  # the goal was checked on acceptance
            raise Fault("bad_input", f"Cannot plan: {error}.") from None
        plan.stamp = goal.shown_at = self._clock()
        self._outputs.offer(plan.stamp, plan.trajectory)
        path = plan.trajectory.at(np.linspace(0, plan.trajectory.duration, 101))
        self._outputs.show(path, unseen_lines(path, plan.trajectory.route.options, observation))
        if goal.settings.auto_execute and plan.approved:
            self._run(goal, plan)

    def _run(self, goal: Goal, plan: Plan) -> None:
        servo, delay = goal.servo(self._planner), goal.settings.command_delay
        self._stream = Stream(servo, plan.start, delay, self._clock, self._outputs.prepare)
        goal.running = True
        self._say(State.MOVING, "", "Moving.")

    def _step(self, goal: Goal, stream: Stream, observation: Observation) -> None:
        if stream.has_lapsed(self._now) and not self._is_settled(goal.settings):
            self._say(*_UNSETTLED)  # if the clock leapt ahead, the controller is still playing
            return
        status = stream.step(observation, self._now)
        if status is None:
            self._say(State.WAITING, "overloaded", "A step took longer than command_delay allows.")
        elif status.state == "waiting" and not goal.plan and status.reason != "giving_way":
            stream.brake()  # it took over at speed and is stuck: plan it from rest, as any other
            goal.running = False
        elif status.state == "waiting":
            self._say(State.WAITING, status.reason, status.message)
        elif status.state == "arrived" and self._is_settled(goal.settings):
            goal.waited = 0.0
            if goal.settings.give_way:
                self._say(State.HOLDING, status.reason, status.message)
            else:
                self._end(State.ARRIVED, status.reason, status.message)
        else:
            dodging = status.reason == "giving_way"
            self._say(State.MOVING, *(status[1:] if dodging else ("", "Moving.")))
            if isinstance(stream.servo, Servo) and self._now > goal.shown_at + PATH_PERIOD:
                goal.shown_at, path = self._now, stream.servo.path
                path = path[:: 1 + len(path) // 30]
                self._outputs.show(path, unseen_lines(path, stream.servo.options, observation))

    def _end(self, state: State, reason: str, message: str) -> None:
        if self._goal:
            if self._goal.running and self._stream:
                self._stream.brake()
            self._say(state, reason, message)
            self._goal = None
            self._outputs.show(np.empty((0, 7)), np.empty(0, bool))
            self._outputs.offer(self._clock(), None)

    def _say(self, state: State, reason: str, message: str) -> None:
        assert self._goal
        source = self._goal.plan.trajectory.source if self._goal.plan else ""
        status = Status(state, reason, message, self._goal.id, source)
        if state in OUTCOMES or status[:2] != self._status[:2]:
            self._outputs.report(status)
        self._status = status
