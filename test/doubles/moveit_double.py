"""moveit_msgs, move_group's services and moveit_py, after the source of MoveIt 2.12.

Their types cannot travel over rclpy here, so clients and publishers of them are intercepted.
Messages have upstream's fields that matter here, and refuse any other.
"""

import sys
from copy import deepcopy
from dataclasses import field, make_dataclass
from types import SimpleNamespace

from geometry_msgs.msg import Pose
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory


def _message(title, **fields):
    made = [(name, object, field(default_factory=kind)) for name, kind in fields.items()]
    return make_dataclass(title, made, slots=True, kw_only=True)


_LISTS = "primitives", "primitive_poses", "meshes", "mesh_poses", "planes", "plane_poses"
SolidPrimitive = _message("SolidPrimitive", type=int, dimensions=list)
Mesh, Plane = _message("Mesh", triangles=list, vertices=list), _message("Plane", coef=list)
CollisionObject = _message(
    "Object", header=Header, pose=Pose, id=str, **dict.fromkeys(_LISTS, list)
)
Attached = _message("AttachedCollisionObject", link_name=str, object=CollisionObject)
RobotState = _message(
    "RobotState", joint_state=JointState, attached_collision_objects=list, is_diff=bool
)
World = _message("PlanningSceneWorld", collision_objects=list)
Scene = _message("PlanningScene", robot_state=RobotState, robot_model_name=str, world=World)
Components = _message("PlanningSceneComponents", components=int)
Components.SCENE_SETTINGS, Components.ROBOT_STATE = 1, 2
Components.ROBOT_STATE_ATTACHED_OBJECTS, Components.WORLD_OBJECT_GEOMETRY = 4, 16
RobotTrajectory = _message("RobotTrajectory", joint_trajectory=JointTrajectory)
Display = _message("DisplayTrajectory", model_id=str, trajectory=list, trajectory_start=RobotState)
Contact = _message("ContactInformation", contact_body_1=str, contact_body_2=str)
GetPlanningScene = SimpleNamespace(Request=_message("Request", components=Components))
GetStateValidity = SimpleNamespace(
    Request=_message("Request", robot_state=RobotState, group_name=str)
)


class _State:
    """moveit_py's RobotState. Its collision bodies move only at `update`."""

    def __init__(self, positions, holding):
        self._positions, self.holding, self.placed = dict(positions), holding, dict(positions)

    def __copy__(self):
        return _State(self._positions, self.holding)

    def _set(self, positions):
        if unknown := positions.keys() - self._positions.keys():
            raise RuntimeError(f"Variable '{min(unknown)}' is not known to model")
        self._positions |= positions

    joint_positions = property(lambda self: dict(self._positions), _set)

    def update(self, force=False, type="all"):
        self.placed = dict(self._positions)


class _Client:
    def __init__(self, moveit, node, name):
        self.srv_name, self._moveit, self._queue = name, moveit, []
        self._serve = moveit.services.get(name)
        self._wake = node.create_guard_condition(self._answer)

    def service_is_ready(self):
        return self._moveit.running and self._serve is not None

    def call_async(self, request):
        future = Future()
        self._queue = [*self._queue, (request, future)][-10:]  # the depth of a service's QoS
        self._wake.trigger()
        return future

    def _answer(self):
        while self._queue and not self._moveit.hung:
            request, future = self._queue.pop(0)
            future.set_result(self._serve(request))


class MoveIt:
    """`collides(positions by name, holding)` stands for the collision checker."""

    def __init__(self, monkeypatch, joint_names):
        self.scene, self.shown, self.checked = Scene(robot_model_name="panda"), [], []
        self.scene.robot_state.joint_state = JointState(name=joint_names)
        self.collides, self.running, self.hung = lambda *_: False, True, False
        self.services = {"/get_planning_scene": self._get, "/check_state_validity": self._check}
        msg = SimpleNamespace(
            PlanningSceneComponents=Components,
            DisplayTrajectory=Display,
            RobotTrajectory=RobotTrajectory,
        )
        srv = SimpleNamespace(GetPlanningScene=GetPlanningScene, GetStateValidity=GetStateValidity)
        modules = {"moveit_msgs": SimpleNamespace(msg=msg), "moveit": SimpleNamespace()}
        modules |= {"moveit_msgs.msg": msg, "moveit_msgs.srv": srv}
        modules["moveit.planning"] = SimpleNamespace(MoveItPy=self._moveit_py)
        for name, module in modules.items():
            monkeypatch.setitem(sys.modules, name, module)
        real = Node.create_publisher

        def create_publisher(node, kind, topic, *more, **options):
            if (kind, topic) == (Display, "/display_planned_path"):
                return SimpleNamespace(publish=self.shown.append)
            return real(node, kind, topic, *more, **options)

        monkeypatch.setattr(Node, "create_publisher", create_publisher)
        monkeypatch.setattr(Node, "create_client", lambda node, _, name: _Client(self, node, name))

    def _current(self):
        state = self.scene.robot_state
        names = state.joint_state.name
        return _State(dict.fromkeys(names, 0.0), bool(state.attached_collision_objects))

    def _valid(self, robot_state, joint_model_group_name, verbose=False):
        self.checked.append(robot_state.placed)
        return not self.collides(robot_state.placed, robot_state.holding)

    def _get(self, request):
        wanted, scene = request.components.components, deepcopy(self.scene)
        if not wanted & Components.SCENE_SETTINGS:
            scene.robot_model_name = ""
        if not wanted & Components.ROBOT_STATE_ATTACHED_OBJECTS:
            scene.robot_state = RobotState()
        if not wanted & Components.WORLD_OBJECT_GEOMETRY:
            scene.world = World()
        return SimpleNamespace(scene=scene)

    def _check(self, request):
        state, given = self._current(), request.robot_state
        state.joint_positions = dict(zip(given.joint_state.name, given.joint_state.position))
        state.holding = state.holding and given.is_diff
        state.update()
        valid = self._valid(state, request.group_name)
        contact = Contact(contact_body_1="panda_hand", contact_body_2="shelf")
        return SimpleNamespace(valid=valid, contacts=[] if valid else [contact])

    def _moveit_py(self, node_name="moveit_py", *, config_dict=None):
        if not config_dict["planning_pipelines"]["pipeline_names"]:
            raise RuntimeError("Failed to load planning pipelines from parameter server")
        moveit = self

        class Locked:
            def __enter__(self):
                return SimpleNamespace(
                    planning_scene_message=deepcopy(moveit.scene),
                    current_state=moveit._current(),
                    is_state_valid=moveit._valid,
                )

            def __exit__(self, *_):
                pass

        return SimpleNamespace(
            get_planning_scene_monitor=lambda: SimpleNamespace(read_only=Locked),
            shutdown=lambda: setattr(self, "running", False),
        )
