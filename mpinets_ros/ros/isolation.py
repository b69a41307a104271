"""Keeps a simulation from a real robot: on loopback, in its own domain, under its own names."""

import os
import socket

from mpinets_ros.ros.share import transport_profile

CONTROLLER_TOPIC = "/mpinets_sim_controller/joint_trajectory"
JOINT_TOPIC = "/mpinets_sim/joint_states"
DEPTH_TOPIC = "/mpinets_sim/camera/depth"
CAMERA_INFO_TOPIC = "/mpinets_sim/camera/camera_info"
POINTS_TOPIC = "/mpinets_sim/camera/points"
REPORT_TOPIC = "/mpinets_sim/report"
MOVE_TOPIC = "/mpinets_sim/move"
GRIP_SERVICE = "/mpinets_sim/grip"

DOMAINS = range(77, 101)  # their ports lie below Linux's ephemeral range
_MARK = "MPINETS_SIMULATION_DOMAIN"


def camera_topics(name: str) -> tuple[str, str]:
    """Of a simulated camera's info and depth. The main one's name is `camera`."""
    return f"/mpinets_sim/{name}/camera_info", f"/mpinets_sim/{name}/depth"


def _claim(domain: int) -> socket.socket | None:
    """Hold the domain's last port, unless this computer is using that or any other of its ports."""
    first = 7400 + 250 * domain  # as the DDS wire protocol lays them out
    claim = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        claim.bind(("127.0.0.1", first + 249))
        for port in range(first, first + 249):
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", port))
    except OSError:
        claim.close()
        return None
    return claim


def confined(domain: object) -> dict[str, str]:
    """The environment that keeps a process on loopback, in `domain`."""
    return transport_profile("fastdds_loopback.xml") | {
        "ROS_DOMAIN_ID": str(domain),
        _MARK: str(domain),
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",  # other middleware would ignore the profile
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # any other value overrides it
        "ROS_LOCALHOST_ONLY": "",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }


class Isolation:
    """A domain that is not the shell's and that nothing on this computer uses, until `close`."""

    def __init__(self) -> None:
        taken = os.environ.get("ROS_DOMAIN_ID", "").strip().lstrip("0")
        for self.domain in DOMAINS:
            if str(self.domain) != taken and (claim := _claim(self.domain)):
                self._claim = claim
                break
        else:
            raise ValueError(f"ROS domains {DOMAINS[0]} to {DOMAINS[-1]} are all in use")
        self.environment = confined(self.domain)

    def close(self) -> None:
        self._claim.close()


def require_isolation() -> None:
    """Simulated sensors and a simulated /clock must never reach a real graph."""
    expected = confined(os.environ.get(_MARK, "none"))
    if any(os.environ.get(key, "") != value for key, value in expected.items()):
        raise ValueError(
            "the simulator only runs in a ROS domain of its own: start it with `mpinets demo` or "
            "`ros2 launch mpinets_ros simulation.launch.py`"
        )
