"""The nodes' settings and their YAML file. `config/mpinets.yaml` explains each one."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):  # YAML reads `on` and `yes` as true, and Python reads that as 1
        raise ValueError("must be a number")
    return value


Number = Annotated[float, BeforeValidator(_not_a_switch)]
Triple = tuple[Number, Number, Number]
Quaternion = tuple[Number, Number, Number, Number]


class Section(BaseModel):
    """A mapping with known keys and finite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            raise ValueError("must be a mapping of keys to values")
        for key in values:
            if key not in cls.model_fields:
                close = get_close_matches(str(key), cls.model_fields, n=1)
                keys = f"the keys are {', '.join(cls.model_fields)}"
                hint = f"did you mean '{close[0]}'?" if close else keys
                raise ValueError(f"unknown key '{key}'; {hint}")
        return values


Model = TypeVar("Model", bound=Section)


def checked(model: type[Model], values: Any, source: object) -> Model:
    """`values` as a `model`, or a ValueError that names the source and each bad key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            message = fault["msg"].removeprefix("Value error, ")
            if not isinstance(fault["input"], dict):
                message += f", not {fault['input']!r}"
            where = ".".join(map(str, fault["loc"]))
            faults.append(f"{where}: {message}" if where else message)
        raise ValueError(f"{source}: {'; '.join(faults)}") from None


class _Loader(yaml.SafeLoader):
    """PyYAML lets a repeated key win in silence, which could undo a lowered speed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for i, (key, _) in enumerate(node.value):
            if key.value in keys[:i]:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats '{key.value}'")
        return super().construct_mapping(node, deep)


def read_yaml(model: type[Model], path: Path | str) -> Model:
    try:
        with Path(path).expanduser().open("rb") as file:
            values = yaml.load(file, _Loader)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None
    return checked(model, values, path)


class RobotSettings(Section):
    prefix: str = "panda_"
    joint_topics: list[str] = Field(
        default=["/franka/joint_states", "/panda_gripper/joint_states"], min_length=1
    )
    fixed_finger: Number = Field(default=-1.0, le=0.04)

    @property
    def base_frame(self) -> str:
        return f"{self.prefix}link0"

    @property
    def joint_names(self) -> list[str]:
        return [f"{self.prefix}joint{j}" for j in range(1, 8)]

    @property
    def finger_names(self) -> list[str]:
        return [f"{self.prefix}finger_joint{j}" for j in (1, 2)]


class PerceptionSettings(Section):
    calibration: str = ""
    depth_topic: str = "/camera/camera/depth/image_rect_raw"
    camera_info_topic: str = "/camera/camera/depth/camera_info"
    points_topic: str = ""
    depth_scale: Number = Field(default=0.001, gt=0, le=0.01)
    min_valid_fraction: Number = Field(default=0.2, gt=0, le=1)
    robot_padding: Number = Field(default=0.03, ge=0.005, le=0.1)
    forget_after: Number = Field(default=30.0, gt=0)


class PolicySettings(Section):
    mode: Literal["open_loop", "closed_loop"] = "open_loop"
    auto_execute: bool = False
    speed: Number = Field(default=0.25, ge=0.01, le=1)
    margin: Number = Field(default=0.015, ge=0.004, le=0.05)
    wait_timeout: Number = Field(default=10.0, ge=0)
    controller_topic: str = "/panda_arm_controller/joint_trajectory"
    weights: str = ""
    fallback: bool = True
    planning_time: Number = Field(default=0.8, gt=0, le=60)
    horizon: Number = Field(default=0.2, ge=0.05, le=1)
    command_delay: Number = Field(default=0.08, ge=0.03, le=0.5)
    max_cloud_age: Number = Field(default=0.25, gt=0, le=2)
    max_joint_age: Number = Field(default=0.1, gt=0, le=1)
    max_tracking_error: Number = Field(default=0.015, gt=0, le=0.05)
    sensor_timeout: Number = Field(default=2.0, ge=0)


class SimulatorSettings(Section):
    scene: str = ""
    calibration: str = ""
    camera: Literal["working", "silent", "blind"] = "working"
    camera_bag: str = ""
    depth_noise: Number = Field(default=0.001, ge=0, le=0.02)
    max_command_delay: Number = Field(default=0.02, ge=0, le=0.5)
    brakes_on: bool = False
    lockstep: bool = True
    seed: int = Field(default=0, ge=0)


class Config(Section):
    format_version: Literal[1]
    robot: RobotSettings = RobotSettings()
    perception: PerceptionSettings = PerceptionSettings()
    policy: PolicySettings = PolicySettings()
    simulator: SimulatorSettings = SimulatorSettings()

    def changed(self, **sections: dict[str, Any]) -> "Config":
        """A copy with some keys of some sections replaced, checked like a file."""
        values = self.model_dump()
        for name, changes in sections.items():
            values[name] = values.get(name, {}) | changes
        return checked(Config, values, "settings")


_FILE_KEYS = {
    "perception": ["calibration"],
    "policy": ["weights"],
    "simulator": ["scene", "calibration", "camera_bag"],
}


def read_config(path: Path | str) -> Config:
    """The files that it names are relative to its own folder."""
    config, folder = read_yaml(Config, path), Path(path).expanduser().absolute().parent
    values = config.model_dump()
    for section, keys in _FILE_KEYS.items():
        for key in keys:
            if name := values[section][key]:
                values[section][key] = str(folder / Path(name).expanduser())
    return checked(Config, values, path)
