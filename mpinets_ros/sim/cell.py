"""The simulated cell: arm dynamics at 1 kHz under the trajectory controller, and its faults."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.formats.calibration import Mount
from mpinets_ros.formats.settings.cell import Solid
from mpinets_ros.geometry.arrays import finite_vector
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.joints import ArmState
from mpinets_ros.robot.limits import FINGER_OPEN, PANDA, Limits
from mpinets_ros.sim.contacts import Contacts
from mpinets_ros.sim.controller import Command, TrajectoryController
from mpinets_ros.sim.model import build_spec, mujoco, posed
from mpinets_ros.sim.monitor import PERIOD, LimitMonitor
from mpinets_ros.sim.report import Report
from mpinets_ros.sim.scene import Scene

EPOCH = 1.0  # the clock starts here, because a stamp of 0 means "now" in ROS
SETTLED = 0.001, 0.1  # fingers have been slower than this many m/s for this many seconds


class Cell:
    def __init__(
        self,
        scene: Scene,
        cameras: Pose | Mapping[str, Mount],
        joint_names: Sequence[str],
        max_command_delay: float = 0.02,
        seed: int = 0,
        limits: Limits = PANDA,
        attached: Mapping[str, Solid] = {},
    ) -> None:
        self.scene = scene
        self.model = build_spec(scene, cameras, attached).compile()
        self.data = posed(self.model, scene)
        self.q, self.velocity = self.data.qpos[:7], self.data.qvel[:7]  # live views
        self.controller = TrajectoryController(joint_names, self.q)
        self.brakes_on = False  # as after a reflex: the arm stays, whatever is commanded
        self.clock_offset = 0.0  # of ROS time from `time`; a running trajectory ignores a change
        self._commands, self._fingers_moved = 0, 0.0
        self._rejections: set[str] = set()
        self._contacts = Contacts(self.model, self.data)
        self._commanded = LimitMonitor("commanded", self.q, limits, smooth=True)
        self._measured = LimitMonitor("measured", self.q, limits, smooth=False)
        self._steps, self._delay, self._rng = 0, max_command_delay, np.random.default_rng(seed)
        self._in_transit: deque[tuple[float, Command]] = deque()
        self._destinations: dict[str, Array] = {}

    @property
    def time(self) -> float:
        return EPOCH + self._steps * PERIOD

    @property
    def ros_time(self) -> float:
        return self.time + self.clock_offset

    @property
    def movers(self) -> dict[str, Array]:
        """The centre of each solid that can move."""
        names = [name for name, solid in self.scene.solids.items() if solid.speed]
        return dict(zip(names, self.data.mocap_pos))

    def send(self, command: Command) -> None:
        """The command reaches the controller after a random delay, in order."""
        self._commands += 1
        self._in_transit.append((self.time + self._rng.uniform(0, self._delay), command))

    def move(self, name: str, destination: Any) -> None:
        """Send a solid to a new centre, in a straight line at its own speed."""
        if name not in self.movers:
            raise ValueError(f"'{name}' is not one of the solids that move: {list(self.movers)}")
        self._destinations[name] = finite_vector(destination, 3, "the destination")

    def grip(self, close: bool) -> None:
        """The fingers go on pressing on whatever stops them."""
        self.data.ctrl[:], self._fingers_moved = 0.0 if close else FINGER_OPEN, self.time

    def advance(self, milliseconds: int) -> None:
        trace, torque = np.empty((2, milliseconds, 7)), self.data.qfrc_applied
        q, velocity, held_at = self.q, self.velocity, self.q.copy()
        for i in range(milliseconds):
            while self._in_transit and self._in_transit[0][0] <= self.time:
                self._deliver(self._in_transit.popleft()[1])
            self.controller.update(self.time, q, velocity, torque)
            mujoco.mj_step(self.model, self.data)
            self._steps += 1
            if self.brakes_on:
                q[:], velocity[:] = held_at, 0
            self._contacts.judge()
            trace[0, i], trace[1, i] = self.controller.state[0], q
        self._commanded.add(trace[0])
        self._measured.add(trace[1])
        if abs(self.data.qvel[7]) > SETTLED[0]:
            self._fingers_moved = self.time
        for name, destination in self._destinations.items():
            way = destination - self.movers[name]
            stride = self.scene.solids[name].speed * milliseconds * PERIOD
            self.movers[name] += way * stride / max(float(np.linalg.norm(way)), stride)
        mujoco.mj_kinematics(self.model, self.data)  # a step leaves poses at the time before it
        mujoco.mj_camlight(self.model, self.data)

    def _deliver(self, command: Command) -> None:
        stamp = command.stamp and command.stamp - self.clock_offset
        try:
            self.controller.accept(command._replace(stamp=stamp), self.time)
        except ValueError as error:
            self._rejections.add(str(error))

    def report(self) -> Report:
        finger, contacts = float(self.data.qpos[7]), self._contacts
        commanded = ArmState(self.controller.state[0], finger)
        loose = {name: self.data.body(name) for name in contacts.loose}
        return Report(
            self.time,
            q=self.q.tolist(),
            finger=finger,
            hand=self.data.body("panda_hand_tcp").xpos.tolist(),
            clearance=contacts.clearance(),
            tracking_error=commanded.distance(ArmState(self.q, finger)),
            movers={name: centre.tolist() for name, centre in self.movers.items()},
            loose={name: [*body.xpos, *np.roll(body.xquat, -1)] for name, body in loose.items()},
            held=sorted(contacts.held),
            gripping=self.time < self._fingers_moved + SETTLED[1],
            commands=self._commands,
            contacts=sorted(contacts.faults),
            broken_limits=sorted(self._commanded.broken | self._measured.broken),
            rejections=sorted(self._rejections),
        )
