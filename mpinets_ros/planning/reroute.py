"""A new route for an arm that is moving: the old one as far as it must, then the policy's."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.cloud import Cloud
from mpinets_ros.planning.check import Rules, rules_between
from mpinets_ros.planning.curve import curves
from mpinets_ros.planning.goals import find_goals
from mpinets_ros.planning.polyline import arc_lengths
from mpinets_ros.planning.request import Target
from mpinets_ros.planning.rollouts import NO_NOISE, roll_out, rollouts
from mpinets_ros.planning.route import Route, is_trusted
from mpinets_ros.planning.timing import braking
from mpinets_ros.policy.inference import Weights

ROLLOUTS = 4  # to other goals, when the old route is of no use
GLANCE, AGREES = 3, 0.08  # a clear route stands if so many steps end within these radians of it
LONGER = 0.3  # radians by which a new route may exceed a clear old one, and still replace it


def reroutes(
    weights: Weights, cloud: Cloud, old: Route, u: float, x: float, target: Target, old_serves: bool
) -> Iterator[tuple[Route, float]]:
    """Unchecked routes that agree with `old` around the progress (u, x), and `u` on each.

    Raises PlanningError if it has to choose goals again, and there are none.
    """
    stop = braking(old.curve, u, x, old.options.speed)[-1, 0]
    first, fork = int(u), max(int(u) + 3, int(stop) + 2)
    if fork > len(old.curve) - 4:
        return
    start, heading = old.curve[fork], old.curve[fork] - old.curve[fork - 1]
    heading /= np.linalg.norm(heading) + 1e-9

    def joined(path: Array, rules: Rules) -> Iterator[tuple[Route, float]]:
        for tail in curves(cloud, rules, path):
            curve = np.vstack([old.curve[first:fork], tail[1:]])
            route = Route(curve, rules, "policy", target, path[-1], old.options)
            yield route, u - first

    ahead = old.curve[fork:-1]
    if old_serves:
        glance = roll_out(weights, cloud, old.rules, start, heading, old.goal, NO_NOISE[:GLANCE])[0]
        if np.linalg.norm(ahead - glance[-1], axis=1).min() < AGREES:
            return
    if target is old.target:
        path, arrived, hazard = roll_out(
            weights, cloud, old.rules, start, heading, old.goal, NO_NOISE
        )
        as_good = arc_lengths(path)[-1] < arc_lengths(ahead)[-1] + LONGER and is_trusted(
            cloud, hazard
        )
        if arrived and (as_good or not old_serves):
            yield from joined(path, old.rules)
    if old_serves:
        return
    goals = find_goals(cloud, start, target, old.options.finger)
    rules = rules_between(
        cloud, np.vstack([old.rules.ends[0], goals]), old.options.finger, old.options.margin
    )
    rules.floors[0] = old.rules.floors[0]  # as they were when the arm was there
    for rollout in islice(rollouts(weights, cloud, rules, start, goals, heading), ROLLOUTS):
        if rollout.arrived:
            yield from joined(rollout.way, rules)
