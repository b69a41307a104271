"""Decides when the arm may move: it plans, previews, executes, holds and ends goals."""

import math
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
from mpinets_ros.ros.goal import Goal
from mpinets_ros.ros.inputs import Inputs
from mpinets_ros.ros.status import OUTCOMES, READY, STARTING, State, Status
from mpinets_ros.ros.stream import Clock, Stream

SAME_PLACE = 0.005  # metres within which the arm counts as not having moved
PATH_PERIOD = 0.2  # seconds between publications of a path that keeps changing
_REPLACED = State.STOPPED, "replaced", "A new goal replaced this one."


class Outputs(Protocol):
    def send(self, stamp: float, times: Array, states: Array) -> None: ...
    def report(self, status: Status) -> None: ...
    def show(self, path: Array) -> None: ...


class Pilot:
    """Call `update` often, with `fresh=True` for each new observation. Only those move the arm."""

    def __init__(self, planner: Planner, inputs: Inputs, outputs: Outputs, clock: Clock) -> None:
        self._planner, self._inputs, self._outputs, self._clock = planner, inputs, outputs, clock
        self._goal: Goal | None = None
        self._stream: Stream | None = None  # the running one, or else the last
        self._status = self._readiness = STARTING
        self._now = -math.inf

    def accept(self, goal_id: str, target: Pose | Array, settings: PolicySettings) -> None:
        try:
            old, goal = self._goal, Goal(goal_id, checked_target(target), settings)
        except ValueError as error:
            self.refuse(goal_id, error)
            return
        servo = self._stream and self._stream.servo
        if old and goal.can_take_over(old) and isinstance(servo, Servo):
            old.running, goal.running = False, True
            servo.retarget(goal.target)
        self._end(*_REPLACED)
        self._goal = goal
        self._say(State.PLANNING, "", "Planning.")

    def refuse(self, goal_id: str, error: ValueError) -> None:
        """A malformed goal still replaces the old one: its sender wants the arm elsewhere."""
        self._end(*_REPLACED)
        self._outputs.report(Status(State.FAILED, "bad_goal", f"Refused: {error}.", goal_id))

    def execute(self) -> None:
        """Run the previewed path, or raise Fault."""
        goal = self._goal
        if not goal or not goal.plan or self._status.state is not State.PLANNED:
            now = f" {self._status.message}" if goal else ""
            raise Fault("nothing_planned", f"No planned goal is waiting to be executed.{now}")
        arm, _ = self._inputs.check(self._clock(), goal.settings)
        if arm.distance(goal.plan[0]) > SAME_PLACE:
            fault = Fault("arm_moved", "The arm has moved since planning. Send the goal again.")
            self._end(State.FAILED, fault.reason, str(fault))
            raise fault
        self._run(goal, goal.plan[0])

    def stop(self, reason: str = "stop_requested", message: str = "Stopped on request.") -> None:
        self._end(State.STOPPED, reason, message)

    def update(self, settings: PolicySettings, fresh: bool = False) -> None:
        now = self._clock()
        elapsed, self._now = now - self._now, now
        if elapsed < 0:
            self._stream = self._inputs.observation = None  # their times mean nothing now
            self._end(State.FAILED, "clock_jump", f"The clock went back by {-elapsed:.2f} s.")
        elif self._goal:
            try:
                self._pursue(self._goal, elapsed, fresh)
            except (Fault, PlanningError) as error:
                self._end(State.FAILED, str(error.reason), str(error))
        else:
            self._report_readiness(settings)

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
        stream, joints = self._stream if goal.running else None, self._inputs.joints
        if stream:
            stream.check_tracking(joints.stamp, joints.require(), goal.settings.max_tracking_error)
        try:
            arm, observation = self._inputs.check(self._now, goal.settings)
        except Fault as fault:
            self._hold(goal, fault)
            return
        if not fresh:
            return
        goal.held_since = None
        if stream:
            self._step(goal, stream, observation)
        elif not goal.plan:
            self._plan(goal, arm, observation)
        elif observation.stamp > goal.shown_at:
            # Not sooner: an execute that was called during planning must find nothing planned.
            self._say(State.PLANNED, "", f"A path of {goal.plan[1].duration:.1f} s awaits execute.")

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
        last = self._stream.reference if self._stream else None
        if not self._inputs.at_rest(since=last.end if last else -math.inf):
            self._say(State.WAITING, "arm_moving", "The arm has not come to rest.")
            return
        if last and arm.distance(held := ArmState(last.rest, arm.finger)) < SAME_PLACE:
            arm = held  # the controller's steady error must not become a step in its reference
        self._say(State.PLANNING, "", "Planning.")
        try:
            trajectory = goal.make_plan(self._planner, arm, observation)
        except ValueError as error:  # the goal was checked on acceptance
            raise Fault("bad_input", f"Cannot plan: {error}.") from None
        goal.shown_at = self._clock()
        self._outputs.show(trajectory.at(np.linspace(0, trajectory.duration, 101)))
        if goal.settings.auto_execute:
            self._run(goal, arm)

    def _run(self, goal: Goal, start: ArmState) -> None:
        servo, delay = goal.servo(self._planner), goal.settings.command_delay
        self._stream = Stream(servo, start, delay, self._clock, self._outputs.send)
        goal.running = True
        self._say(State.MOVING, "", "Moving.")

    def _step(self, goal: Goal, stream: Stream, observation: Observation) -> None:
        status = stream.step(observation)
        if status is None:
            self._say(State.WAITING, "overloaded", "A step took longer than command_delay allows.")
        elif status.state == "waiting" and not goal.plan:
            stream.brake()  # it took over at speed and is stuck: plan it from rest, as any other
            goal.running = False
        elif status.state == "waiting":
            self._say(State.WAITING, status.reason, status.message)
        elif status.state == "arrived" and self._inputs.at_rest(since=stream.reference.end):
            self._end(State.ARRIVED, status.reason, status.message)
        else:
            self._say(State.MOVING, "", "Moving.")
            if isinstance(stream.servo, Servo) and self._now > goal.shown_at + PATH_PERIOD:
                goal.shown_at, path = self._now, stream.servo.path
                self._outputs.show(path[:: 1 + len(path) // 30])

    def _end(self, state: State, reason: str, message: str) -> None:
        if self._goal:
            if self._goal.running and self._stream:
                self._stream.brake()
            self._say(state, reason, message)
            self._goal = None
            self._outputs.show(np.empty((0, 7)))

    def _say(self, state: State, reason: str, message: str) -> None:
        assert self._goal
        source = self._goal.plan[1].source if self._goal.plan else ""
        status = Status(state, reason, message, self._goal.id, source)
        if state in OUTCOMES or status[:2] != self._status[:2]:
            self._outputs.report(status)
        self._status = status
