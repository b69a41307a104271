"""What is done to a simulation while its arm moves."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from std_msgs.msg import Header

from mpinets_ros.ros.node import NEWEST
from mpinets_ros.ros.simulation import Simulation

NONE, NEW_GOAL, STOP = "none", "new goal at speed", "stop"
KILLS = "perception killed", "policy killed"
OUTAGE = 0.05, 3.0  # seconds, evenly on a log scale
JUMP = 1.0, 10.0  # seconds
CLOCK_OFFSET = 1e5  # at the start, so that the clock has room to go back


class Faults:
    """`strike[name]()` lasts as long as the fault. NEW_GOAL is the caller's to send."""

    def __init__(self, simulation: Simulation, rng: np.random.Generator) -> None:
        self._simulation, self._client, self._rng = simulation, simulation.client, rng
        self._offset, self._heartbeats = CLOCK_OFFSET, 0
        self.killed_at = np.inf  # the simulated time of the latest kill
        self._client.node.create_subscription(Header, "heartbeat", self._on_heartbeat, NEWEST)
        self.strike: dict[str, Callable[[], Any]] = {
            NONE: lambda: None,
            NEW_GOAL: lambda: None,
            STOP: partial(self._client.trigger, "stop"),
            "frames lost": partial(self._outage, "camera", "silent"),
            "NaN in depth": partial(self._outage, "camera", "corrupt"),
            "NaN in joints": partial(self._outage, "joint_states", "corrupt"),
            "clock jumps ahead": partial(self._jump, 1),
            "clock jumps back": partial(self._jump, -1),
            "perception stalls": partial(self._stall, "perception"),
            "policy stalls": partial(self._stall, "policy"),
            KILLS[0]: partial(self._kill, "perception"),
            KILLS[1]: partial(self._kill, "policy"),
        }

    def schedule(self, goals: int) -> list[str]:
        """Shuffled rounds of every fault. Kills stop after a third, so that a leak would show."""
        drawn: list[str] = []
        while len(drawn) < goals:
            for name in self._rng.permutation([*self.strike, *[NONE] * 4]).tolist():
                if name not in KILLS or len(drawn) < goals / 3:
                    drawn.append(name)
        return drawn[:goals]

    def recover(self) -> None:
        """Wait until frames go all the way through the nodes again."""
        enough = self._heartbeats + 5
        self._client.wait(lambda: self._heartbeats >= enough, "the nodes to recover")

    def _on_heartbeat(self, _: Header) -> None:
        self._heartbeats += 1

    def _a_while(self) -> None:
        self._simulation.sleep(float(np.exp(self._rng.uniform(*np.log(OUTAGE)))))

    def _outage(self, sensor: str, state: str) -> None:
        self._client.configure("simulator", **{sensor: state})
        self._a_while()
        self._client.configure("simulator", **{sensor: "working"})

    def _jump(self, sign: int) -> None:
        self._offset += sign * self._rng.uniform(*JUMP)
        self._client.configure("simulator", clock_offset=self._offset)

    @contextmanager
    def _no_waiting(self) -> Iterator[None]:
        """In lockstep the world would stop with the node, and the arm would come to no harm."""
        self._client.configure("simulator", lockstep=False)
        yield
        self._client.configure("simulator", lockstep=True)

    def _stall(self, node: str) -> None:
        process = self._simulation.processes.running[node]
        with self._no_waiting():
            process.send_signal(signal.SIGSTOP)
            self._a_while()
            process.send_signal(signal.SIGCONT)

    def _kill(self, node: str) -> None:
        with self._no_waiting():
            self._simulation.processes.end(node, signal.SIGKILL)
            self.killed_at = self._simulation.reports[-1].time
            self._simulation.sleep(0.3)
            self._simulation.processes.start(node)
            self.recover()
