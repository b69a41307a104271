"""A new route for an arm that is moving: the old one as far as it must, then the policy's."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.cloud import Cloud
from mpinets_ros.planning.check import Rules, rules_between
from mpinets_ros.planning.curve import smooth
from mpinets_ros.planning.goals import find_goals
from mpinets_ros.planning.polyline import arc_lengths
from mpinets_ros.planning.request import Target
from mpinets_ros.planning.rollouts import NO_NOISE, roll_out, rollouts
from mpinets_ros.planning.route import Route
from mpinets_ros.planning.timing import braking
from mpinets_ros.policy.inference import Weights

ROLLOUTS = 4  # to other goals, when the old route is of no use
LONGER = 0.3  # radians by which a new route may exceed a clear old one, and still replace it


def reroutes(
    weights: Weights, cloud: Cloud, old: Route, u: float, x: float, target: Target, old_serves: bool
) -> Iterator[tuple[Route, float]]:
    """Routes that agree with `old` around the progress (u, x), each with what `u` is on it.

    Raises PlanningError if it has to choose goals again, and there are none.
    """
    stop = braking(old.curve, u, x, old.options.speed)[-1, 0]
    first, fork = int(u), max(int(u) + 3, int(stop) + 2)
    if fork > len(old.curve) - 4:
        return
    start, heading = old.curve[fork], old.curve[fork] - old.curve[fork - 1]
    heading /= np.linalg.norm(heading) + 1e-9

    def joined(path: Array, rules: Rules) -> Iterator[tuple[Route, float]]:
        curve = smooth(cloud, rules, path, lead_in=old.curve[first:fork])
        if curve is not None:
            yield replace(old, curve=curve, rules=rules, source="policy", target=target, goal=path[-1]), u - first

    if target is old.target:
        path, arrived, _ = roll_out(weights, cloud, old.rules, start, heading, old.goal, NO_NOISE)
        limit = arc_lengths(old.curve[fork:-1])[-1] + LONGER if old_serves else np.inf
        if arrived and arc_lengths(path)[-1] < limit:
            yield from joined(path, old.rules)
    if old_serves:
        return
    goals = find_goals(cloud, start, target, old.options.finger)
    rules = rules_between(cloud, np.vstack([old.rules.ends[0], goals]), old.options.finger, old.options.margin)
    rules.floors[0] = old.rules.floors[0]  # as they were when the arm was there
    for rollout in islice(rollouts(weights, cloud, rules, start, goals, heading), ROLLOUTS):
        if rollout.arrived:
            yield from joined(rollout.way, rules)
