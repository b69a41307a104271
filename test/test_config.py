import numpy as np
import pytest
import yaml

from mpinets_ros.formats.calibration import read_calibration
from mpinets_ros.formats.config import Config, read_config
from mpinets_ros.formats.schema import read_yaml
from mpinets_ros.ros.share import shipped
from mpinets_ros.sim.scene import Scene

CALIBRATION = """format_version: 1
parent_frame: panda_link0
camera_frame: optical
position: [1, 0.5, 1]
quaternion_xyzw: [0, 1, 0, 0]
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "file.yaml"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def test_the_shipped_file_lists_every_default():
    defaults = Config(format_version=1)
    assert read_config(shipped("mpinets.yaml")) == defaults
    listed = yaml.safe_load(shipped("mpinets.yaml").read_text())
    listed["simulator"] = yaml.safe_load(shipped("simulation.yaml").read_text())["simulator"]
    for section in "robot", "cell", "perception", "policy", "simulator":
        assert listed[section].keys() == getattr(defaults, section).model_dump().keys()


def test_by_default_nothing_moves_without_execute():
    assert not Config(format_version=1).policy.auto_execute


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(saved, encoding):
    text = shipped("mpinets.yaml").read_text().replace("\n", "\r\n")
    assert read_config(saved(text, encoding)) == Config(format_version=1)
    calibration = read_calibration(
        saved(CALIBRATION.replace("\n", "\r\n"), encoding), "panda_link0"
    )
    np.testing.assert_array_equal(calibration.pose.position, [1, 0.5, 1])


def test_integers_and_bare_exponents_are_numbers(saved):
    policy = read_config(saved("format_version: 1\npolicy: {speed: 1, margin: 1e-2}")).policy
    assert (policy.speed, policy.margin) == (1.0, 0.01) and isinstance(policy.speed, float)


def test_named_files_are_relative_to_the_config(saved, tmp_path):
    config = read_config(saved("format_version: 1\nperception: {calibration: camera.yaml}"))
    assert config.perception.calibration == str(tmp_path / "camera.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "format_version: 1\npolicy: {sped: 0.1}",
            "policy: unknown key 'sped'; did you mean 'speed'",
        ),
        ("format_version: 1\npolcy: {speed: 0.1}", "unknown key 'polcy'"),
        ("format_version: 1\npolicy: {speed: 25}", "policy.speed.*not 25"),
        ("format_version: 1\npolicy: {speed: on}", "policy.speed: must be a number"),
        ("format_version: 1\npolicy: {margin: .nan}", "policy.margin"),
        ("format_version: 1\npolicy: {mode: closed}", "'open_loop' or 'closed_loop'"),
        ("format_version: 1\npolicy: {speed: 0.1}\npolicy: {margin: 0.02}", "line 3.*'policy'"),
        ("format_version: 1\npolicy: {approach: 10}", "at most 0.5 metres"),
        ("format_version: 1\npolicy: {touch: [0.5, 0, 0.1]}", "touch must be a centre"),
        ("format_version: 1\npolicy: {give_way: true}", "needs mode: closed_loop"),
        ("format_version: 1\npolicy: {validate_plans: true, mode: closed_loop}", "open_loop"),
        ("format_version: 1\ncell: {workspace: {low: [0.2, -1, 0]}}", "hold the shoulder"),
        (
            "format_version: 1\ncell: {attached: {cam: {center: [0, 0, 0], size: [30, 90, 25]}}}",
            "cell.attached.cam: lengths must be in metres",
        ),
        ("format_version: 2", "format_version"),
        ("policy: {}", "format_version"),
        ("", "mapping"),
        ("a: [", "not valid YAML"),
        ("a: !!python/object/apply:os.getpid []", "not valid YAML"),
    ],
)
def test_a_bad_config_is_refused_by_name(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_config(saved(text))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("position", "postion", "did you mean 'position'"),
        ("[1, 0.5, 1]", "[1000, 500, 1000]", "metres"),
        ("[0, 1, 0, 0]", "[0, 2, 0, 0]", "length 1"),
        ("[0, 1, 0, 0]", "[0, 1, 0]", "quaternion_xyzw"),
    ],
)
def test_a_bad_calibration_is_refused_by_name(saved, old, new, message):
    with pytest.raises(ValueError, match=message):
        read_calibration(saved(CALIBRATION.replace(old, new)), "panda_link0")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"cannot read .*absent\.yaml"):
        read_config(tmp_path / "absent.yaml")
    with pytest.raises(ValueError, match="no calibration"):
        read_calibration("", "panda_link0")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("solids: {can: {center: [0, 0, 0], radius: 0.1}}", "solids.can: give either"),
        ("start: [0, -45, 0, -135, 0, 90, 45]", "radians"),
    ],
)
def test_a_bad_scene_is_refused(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_yaml(Scene, saved("format_version: 1\n" + text))
