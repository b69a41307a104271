"""Random cells in which a can has to cross an obstacle, and whether it has done so."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mpinets_ros.compiled import Array
from mpinets_ros.sim.report import Report
from mpinets_ros.sim.scene import Scene, SceneSolid

MISS, TILT = 0.015, np.radians(3)  # the most, of the can at the end
BACKED_AWAY = 0.1  # metres from the TCP to the can's top, at least


class Layout(NamedTuple):
    scene: Scene
    destination: Array  # x and y

    def miss(self, report: Report) -> float:
        """Metres from the can to where it should stand."""
        wanted = np.r_[self.destination, self.scene.solids["can"].center[2]]
        return float(np.linalg.norm(report.loose["can"][:3] - wanted))

    def faults(self, report: Report) -> list[str]:
        """By the true state at the end."""
        can, obstacle = self.scene.solids["can"], self.scene.solids["obstacle"].shape
        pose = report.loose["can"]
        axis = Rotation.from_quat(pose[3:]).as_matrix()[:, 2]
        top = pose[:3] + axis * can.shape[3, 2]
        straight = np.linspace(can.center, [*self.destination, can.center[2]], 100)
        inside = np.abs((straight - obstacle[:3, 3]) @ obstacle[:3, :3]) < obstacle[3, :3]
        checks = {
            f"the can is {1000 * self.miss(report):.0f} mm off": self.miss(report) <= MISS,
            "the can is not upright": axis[2] >= np.cos(TILT),
            "the can is still held": not report.held,
            "the hand has not backed away": np.linalg.norm(report.hand - top) >= BACKED_AWAY,
            "the obstacle was not in the way": inside.all(axis=1).any(),
        }
        return report.faults + [fault for fault, passed in checks.items() if not passed]


def draw_layout(room: Scene, rng: np.random.Generator) -> Layout:
    """On the bare table of `room`: the can to one side, its destination to the other."""
    start, end = rng.uniform((0.4, 0.25), (0.6, 0.35), (2, 2)) * (1, rng.choice((-1, 1)))
    radius, height, mass = rng.uniform((0.022, 0.08, 0.1), (0.033, 0.14, 0.5))
    size = rng.uniform((0.26, 0.04, 0.12), (0.4, 0.1, 0.25))
    solids = {name: room.solids[name] for name in ("floor", "wall", "table")}
    solids["can"] = SceneSolid(center=(*start, height / 2), radius=radius, height=height, mass=mass)
    solids["obstacle"] = SceneSolid(
        center=(*rng.uniform((0.48, -0.03), (0.53, 0.03)), size[2] / 2),
        size=tuple(size),
        quaternion_xyzw=tuple(Rotation.from_rotvec((0, 0, rng.uniform(-0.2, 0.2))).as_quat()),
    )
    return Layout(room.model_copy(update={"solids": solids}), end * (1, -1))
