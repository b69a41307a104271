from glob import glob

from setuptools import find_packages, setup

NAME = "mpinets_ros"
# Third-party builds of ROS 2 Jazzy, for machines without ROS. A robot uses the official ones.
ROS_WHEELS = ["ros-jazzy-rclpy[fastrtps]", "ros-jazzy-std-srvs"] + [
    f"ros-jazzy-{kind}-msgs"
    for kind in ("diagnostic", "geometry", "nav", "sensor", "trajectory", "visualization")
]
SIM = ["mujoco>=3.17", "example-robot-data>=6", "pillow>=10.1", "rosbags>=0.11"]

setup(
    name=NAME,
    version="0.1.0",
    description="Reach any pose with a Franka Panda, from a depth camera, on a CPU",
    license="MIT",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["data/*.npz", "data/*.safetensors"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*.*")),
    ],
    install_requires=[
        "numba>=0.60",
        "numpy>=1.26",
        "pydantic>=2.5",
        "pyyaml",
        "rich",
        "safetensors",
        "scipy>=1.11",
        "typer>=0.12",
    ],
    extras_require={
        "sim": SIM,
        "demo": SIM + ROS_WHEELS,
        "train": ["torch>=2.9"],
        "dev": ["coal", "mypy", "pytest", "ruff", "setuptools>=70.1", "types-PyYAML"],
    },
    entry_points={
        "console_scripts": [f"mpinets = {NAME}.cli.main:main"]
        + [
            f"mpinets_{node} = {NAME}.ros.{node}_node:main"
            for node in ("perception", "policy", "simulator")
        ]
    },
    zip_safe=False,
)
