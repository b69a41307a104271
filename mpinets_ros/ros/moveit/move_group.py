"""MoveIt through the services of a running move_group, on any distribution."""

import time
from collections.abc import Sequence
from typing import Any

from moveit_msgs.msg import PlanningSceneComponents as Components
from moveit_msgs.srv import GetPlanningScene, GetStateValidity
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from mpinets_ros.formats.settings.moveit import MoveItSettings
from mpinets_ros.perception.fault import Fault
from mpinets_ros.ros.moveit.backend import Rows

PATIENCE = 2.0  # seconds for each answer
AT_ONCE = 8  # requests under way; a service's queue drops what is over ten


class MoveGroup:
    def __init__(self, settings: MoveItSettings) -> None:
        # A hidden node of its own, so that it can be spun from inside the other's callbacks.
        self._node = Node("_mpinets_move_group_client", use_global_arguments=False)
        self._executor, self._group = SingleThreadedExecutor(), settings.group
        self._executor.add_node(self._node)
        connect, namespace = self._node.create_client, settings.namespace
        self._scenes = connect(GetPlanningScene, f"{namespace}/get_planning_scene")
        self._checks = connect(GetStateValidity, f"{namespace}/check_state_validity")

    def _ask(self, client: Any, requests: list[Any]) -> list[Any]:
        if client.service_is_ready():
            futures = [client.call_async(request) for request in requests]
            deadline = time.monotonic() + PATIENCE
            while time.monotonic() < deadline:
                if all(future.done() for future in futures):
                    return [future.result() for future in futures]
                self._executor.spin_once(timeout_sec=0.05)
            for future in futures:
                future.cancel()
        raise Fault("no_moveit", f"move_group does not answer on {client.srv_name}.")

    def scene(self) -> Any:
        request = GetPlanningScene.Request()
        request.components.components = (
            Components.SCENE_SETTINGS
            | Components.WORLD_OBJECT_GEOMETRY
            | Components.ROBOT_STATE_ATTACHED_OBJECTS
        )
        return self._ask(self._scenes, [request])[0].scene

    def _check(self, names: Sequence[str], positions: Sequence[float]) -> Any:
        request = GetStateValidity.Request(group_name=self._group)
        state = request.robot_state
        state.is_diff = True  # or what the robot holds would be left out
        state.joint_state.name, state.joint_state.position = list(names), list(positions)
        return request

    def first_invalid(self, names: Sequence[str], rows: Rows) -> tuple[int, str] | None:
        for first in range(0, len(rows), AT_ONCE):
            requests = [self._check(names, row) for row in rows[first : first + AT_ONCE]]
            for index, answer in enumerate(self._ask(self._checks, requests), first):
                if not answer.valid:
                    pairs = [
                        f"{c.contact_body_1} meets {c.contact_body_2}" for c in answer.contacts
                    ]
                    return index, next(iter(pairs), "the state is not valid")
        return None

    def close(self) -> None:
        self._executor.shutdown()
        self._node.destroy_node()
