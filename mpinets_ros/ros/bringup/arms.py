"""The Franka drivers: their names for things, their bring-up, and our controller in them."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from mpinets_ros.formats.config import Config
from mpinets_ros.ros.bringup.programs import Program, released, share
from mpinets_ros.ros.share import shipped

BRINGUP = "franka_bringup", "franka.launch.py"  # all three drivers use both names


class Driver(NamedTuple):
    model: str
    source: str
    distributions: tuple[str, ...]
    package: str  # that talks to the robot
    arguments: dict[str, str]  # of its bring-up
    gripper_node: str
    urdf: str  # in franka_description
    srdf: tuple[str, str]  # a package, and a file in it

    @property
    def controller(self) -> str:
        return f"{self.model}_arm_controller"

    def file(self, package: str, name: str = "") -> Path:
        remedy = f"the {self.model} needs {self.source}, built and sourced"
        path = share(package, remedy) / name
        if not path.exists():
            raise ValueError(f"there is no {path}: {remedy}")
        return path


DRIVERS = {
    "panda": Driver(
        "panda",
        "multipanda_ros2 or LCAS's franka_arm_ros2",
        ("humble",),
        "franka_control2",
        {},
        "panda_gripper",
        "robots/panda_arm.urdf.xacro",
        ("franka_moveit_config", "srdf/panda_arm.srdf.xacro"),
    ),
    "fr3": Driver(
        "fr3",
        "franka_ros2 2.2 (Humble), 3.2 (Jazzy) or later",
        ("humble", "jazzy"),
        "franka_hardware",
        {"robot_type": "fr3"},
        "franka_gripper",
        "robots/fr3/fr3.urdf.xacro",
        ("franka_description", "robots/fr3/fr3.srdf.xacro"),
    ),
}


def settled(config: Config, why: str, **sections: dict[str, Any]) -> Config:
    """With the values that a driver dictates. One that the user has set otherwise is an error."""
    defaults = Config(format_version=1)
    for section, values in sections.items():
        for key, value in values.items():
            own = getattr(getattr(config, section), key)
            if own not in (value, getattr(getattr(defaults, section), key)):
                raise ValueError(
                    f"{section}.{key} must be {value!r} with {why}, not {own!r}; "
                    "mpinets.launch.py is for drivers that you start yourself"
                )
    return config.changed(**sections)


def with_arm(config: Config, driver: Driver) -> Config:
    # /joint_states is only a 30 Hz copy of these, which goes on after the driver has died.
    topics = ["/franka/joint_states", f"/{driver.gripper_node}/joint_states"]
    return settled(
        config,
        f"robot:={driver.model}",
        robot={"prefix": f"{driver.model}_", "joint_topics": topics},
        policy={"controller_topic": f"/{driver.controller}/joint_trajectory"},
    )


def bringup_command(driver: Driver, address: str, hand: bool) -> list[str]:
    """The driver's own launch. It starts broadcasters, but no trajectory controller."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*", address):
        given = f", not {address!r}" if address else ""
        raise ValueError(f"pass the address of the robot's control unit as robot_ip:=...{given}")
    driver.file(driver.package)
    arguments = {"robot_ip": address, "load_gripper": str(hand).lower()} | driver.arguments
    # Launch ignores arguments that a file does not know, so another version must be noticed here.
    text = "".join(path.read_text() for path in driver.file(BRINGUP[0]).rglob(BRINGUP[1]))
    if unknown := [name for name in arguments if name not in text]:
        raise ValueError(f"{' '.join(BRINGUP)} takes no {unknown[0]}: install {driver.source}")
    pairs = [f"{name}:={value}" for name, value in arguments.items()]
    return ["ros2", "launch", "--noninteractive", *BRINGUP, *pairs]


def _require_own_graph(distribution: str) -> None:
    """By ROS's defaults, two arms on one network would each follow the other's commands."""
    name, local = "ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"
    if distribution == "humble":
        name, local = "ROS_LOCALHOST_ONLY", "1"
    if os.environ.get(name) != local and not os.environ.get("ROS_DOMAIN_ID", "").strip("0 "):
        raise ValueError(
            f"any ROS computer on the network could command the arm: export {name}={local} in "
            "each terminal, or a ROS_DOMAIN_ID of this cell's own"
        )


def controller_spawner(driver: Driver) -> Program:
    """The forks' bring-up takes no file of controllers, but every spawner does."""
    distribution = os.environ.get("ROS_DISTRO", "")
    if distribution not in driver.distributions:
        raise ValueError(
            f"the {driver.model}'s driver runs on {' or '.join(driver.distributions)}, "
            f"but ROS_DISTRO is {distribution!r}"
        )
    _require_own_graph(distribution)
    released("joint_trajectory_controller")
    arguments = [driver.controller, "--controller-manager-timeout", "30"]
    for part in "effort", driver.model, distribution:
        arguments += ["--param-file", str(shipped(f"controllers/{part}.yaml"))]
    return Program(released("controller_manager"), "spawner", arguments, finishes=True)
