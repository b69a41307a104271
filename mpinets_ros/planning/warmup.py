"""Compile, or load from the cache, all that planning calls, so that no request waits for it."""

import numpy as np

from mpinets_ros.geometry.cloud import index_cloud
from mpinets_ros.planning.check import END_MARGIN, rules_between
from mpinets_ros.planning.curve import curves, is_clear
from mpinets_ros.planning.goals import find_goals, miss, require_clear_start, within_tolerance
from mpinets_ros.planning.rollouts import rollouts
from mpinets_ros.planning.search import Search
from mpinets_ros.planning.timing import braking, fastest
from mpinets_ros.policy.inference import Weights
from mpinets_ros.robot.kinematics import tcp_pose
from mpinets_ros.robot.limits import FINGER_OPEN, READY


def warm_up(weights: Weights) -> None:
    """Run each stage once in empty space. It works whatever the weights make of the problem."""
    cloud, ends = index_cloud(np.empty((0, 3))), np.array([READY, READY + 0.1])
    target = tcp_pose(ends[1])
    require_clear_start(cloud, READY, FINGER_OPEN)
    goals = find_goals(cloud, READY, target, FINGER_OPEN)
    find_goals(cloud, READY, ends[1], FINGER_OPEN)
    miss(READY, target.matrix)
    within_tolerance(READY, target.matrix)
    rules = rules_between(cloud, ends, FINGER_OPEN, END_MARGIN)
    next(rollouts(weights, cloud, rules, READY, goals[:1]))
    Search(cloud, rules, READY, goals[:1]).grow(25)
    curve = next(curves(cloud, rules, ends))
    is_clear(cloud, rules, curve)
    braking(curve, 0.0, fastest(curve, 0.0, 0.0, 1.0)[0, 1], 1.0)
