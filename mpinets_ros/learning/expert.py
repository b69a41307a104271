"""The expert that the policy first imitates. It sees every surface."""

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.cloud import Cloud
from mpinets_ros.planning.check import END_MARGIN, rules_between
from mpinets_ros.planning.search import Search, band
from mpinets_ros.robot.robot import Robot

MOST_SAMPLES = 400  # a count rather than a time, so that a seed always gives the same data


def expert_path(cloud: Cloud, start: Array, goal: Array, robot: Robot, seed: int) -> Array | None:
    """An elastic band from the straight line if that comes clear, or else a search."""
    ends = np.array([start, goal])
    rules = rules_between(cloud, robot, ends, END_MARGIN)
    path = band(cloud, rules, ends, 8)
    return Search(cloud, rules, start, [goal], seed).grow(MOST_SAMPLES) if path is None else path
