import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    leave = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "install", "runs")
    source = shutil.copytree(ROOT, folder / "source", ignore=leave)
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_a_wheel_installs_the_command_the_data_and_the_config(wheel, tmp_path):
    install = ["install", "--no-deps", "--no-index", "--ignore-installed", "--prefix", tmp_path]
    subprocess.run([sys.executable, "-m", "pip", *install, wheel], check=True, capture_output=True)
    nodes = [path.stem.removesuffix("_node") for path in ROOT.glob("mpinets_ros/ros/*_node.py")]
    commands = {path.name for path in (tmp_path / "bin").iterdir()}
    assert commands == {"mpinets", *(f"mpinets_{node}" for node in nodes)}
    (package,) = tmp_path.glob("lib/python*/site-packages/mpinets_ros")
    for name in "policy.safetensors", "panda.npz":
        assert (package / "data" / name).exists()
    find = "from mpinets_ros.ros.share import shipped; print(shipped('simulation.yaml'))"
    found = subprocess.check_output([sys.executable, "-c", find], cwd=package.parent, text=True)
    assert Path(found.strip()) == tmp_path / "share/mpinets_ros/config/simulation.yaml"


def test_the_package_is_known_to_ament_under_the_same_version(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    files = [
        path for folder in ("config", "launch", "urdf") for path in (ROOT / folder).rglob("*.*")
    ]
    shared = [
        f"share/mpinets_ros/{path.relative_to(ROOT)}" for path in files if path.suffix != ".pyc"
    ]
    for name in "resource_index/packages/mpinets_ros", "package.xml", *shared:
        assert any(entry.endswith(name) for entry in names)
    version = ElementTree.parse(ROOT / "package.xml").findtext("version")
    assert wheel.name.startswith(f"mpinets_ros-{version}-")
