"""Random goals over the table, which the arm can take among a scene's true shapes."""

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.sim.contacts import Contacts
from mpinets_ros.sim.model import build_spec, mujoco, posed
from mpinets_ros.sim.scene import Scene

REGION = np.array([[0.3, -0.45, 0.04], [0.7, 0.45, 0.42]])  # of the TCP
ROOM = 0.04  # metres between the arm at a goal and any solid
SHORT, LONG = 0.6, 1.4  # radians that a joint turns at most: freely, and past an obstacle
TRIES = 1500


class Goals:
    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self._model, self._rng = build_spec(scene, {}).compile(), rng
        self._data = posed(self._model, scene)
        self._contacts = Contacts(self._model, self._data)

    def draw(self, start: Array, past_obstacle: bool) -> Array:
        """Joint positions. If no goal past an obstacle is found, any other will do."""
        reach = LONG if past_obstacle else SHORT
        for _ in range(TRIES):
            q = self._posture()
            if not 0.2 < np.abs(q - start).max() < reach or self._touches(q):
                continue
            hand = self._data.body("panda_hand_tcp").xpos
            fits = (hand == hand.clip(*REGION)).all() and self._contacts.clearance() > ROOM
            if fits and (not past_obstacle or self.is_blocked(start, q)):
                return q
        return self.draw(start if past_obstacle else self._posture(), past_obstacle=False)

    def is_blocked(self, start: Array, goal: Array) -> bool:
        """Whether the arm would hit something on the straight line between two postures."""
        return any(self._touches(q) for q in np.linspace(start, goal, 15))

    def _posture(self) -> Array:
        """With the hand roughly downward."""
        base, shoulder, elbow = self._rng.uniform((-1, -0.6, -2.7), (1, 0.8, -1.3))
        upright = np.array([base, shoulder, 0, elbow, 0, shoulder - elbow, base + np.pi / 4])
        return upright + self._rng.uniform(-1, 1, 7) * [0, 0, 0.15, 0, 0.25, 0.2, 0.5]

    def _touches(self, q: Array) -> bool:
        self._data.qpos[:7] = q
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_collision(self._model, self._data)
        return bool(self._data.ncon)
