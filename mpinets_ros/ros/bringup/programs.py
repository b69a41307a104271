"""Other packages' programs, and whether they are installed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ament_index_python.packages import PackageNotFoundError, get_package_share_directory


class Program(NamedTuple):
    package: str
    executable: str
    arguments: Sequence[str] = ()
    parameters: Mapping[str, Any] = {}
    remappings: Mapping[str, str] = {}
    namespace: str | None = None
    name: str | None = None
    finishes: bool = False  # it ends by itself once its work is done


def share(package: str, remedy: str) -> Path:
    """A ROS package's files. `remedy` ends the sentence that says it is missing."""
    try:
        return Path(get_package_share_directory(package))
    except PackageNotFoundError:
        raise ValueError(f"the ROS package {package} is not installed: {remedy}") from None


def released(package: str, otherwise: str = "") -> str:
    """The name of a package that apt has, once it is known to be installed."""
    remedy = f"run `sudo apt install ros-$ROS_DISTRO-{package.replace('_', '-')}`"
    share(package, f"{remedy}, or pass {otherwise}" if otherwise else remedy)
    return package
