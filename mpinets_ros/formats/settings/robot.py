"""Which arm it is, and where its joints are reported."""

from pydantic import Field

from mpinets_ros.formats.schema import Number, Section


class RobotSettings(Section):
    prefix: str = "panda_"
    joint_topics: list[str] = Field(
        default=["/franka/joint_states", "/panda_gripper/joint_states"], min_length=1
    )
    fixed_finger: Number = Field(default=-1.0, le=0.04)

    @property
    def model(self) -> str:
        """Whose limits apply. `fer` is another name of the Panda."""
        return "fr3" if "fr3" in self.prefix else "panda"

    @property
    def tcp_frame(self) -> str:
        return f"{self.prefix}hand_tcp"

    @property
    def base_frame(self) -> str:
        return f"{self.prefix}link0"

    @property
    def joint_names(self) -> list[str]:
        return [f"{self.prefix}joint{j}" for j in range(1, 8)]

    @property
    def finger_names(self) -> list[str]:
        return [f"{self.prefix}finger_joint{j}" for j in (1, 2)]
