"""Finding a route: the policy's attempts first, and the search when they all fail."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.cloud import Cloud
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.planning.check import Rules, rules_between
from mpinets_ros.planning.curve import curves
from mpinets_ros.planning.goals import find_goals, miss, require_clear_start
from mpinets_ros.planning.request import Options, Target, same_target
from mpinets_ros.planning.rollouts import Rollout, rollouts
from mpinets_ros.planning.search import Search
from mpinets_ros.policy.inference import Weights

ROLLOUTS = 32  # before the search takes over
SEARCH_SAMPLES = 25  # between chances to give up
# With one camera's view, a path that looks clear may not be. Unless the network thinks one safe,
# it is held back until there are several to choose from.
SAFE_HAZARD, CHOICES = 0.06, 6


@dataclass(frozen=True, eq=False)
class Route:
    """A way to a target, not yet timed."""

    curve: Array  # control points
    rules: Rules
    source: str
    target: Target
    goal: Array
    options: Options

    @property
    def miss(self) -> tuple[float, float]:
        return miss(self.goal, self.target.matrix) if isinstance(self.target, Pose) else (0.0, 0.0)

    def is_for(self, start: Array, target: Target, options: Options) -> bool:
        same_start = np.allclose(self.rules.ends[0], start, rtol=0, atol=1e-9)
        return same_start and same_target(self.target, target) and options == self.options


def is_trusted(cloud: Cloud, hazard: float) -> bool:
    return bool(not cloud.field.camera[3] or hazard < SAFE_HAZARD)


def _paths(
    weights: Weights, fallback: bool, cloud: Cloud, rules: Rules, start: Array, goals: Array
) -> Iterator[tuple[Array, str] | None]:
    failed: list[Rollout] = []
    held: list[Rollout] = []
    for number, rollout in enumerate(
        islice(rollouts(weights, cloud, rules, start, goals), ROLLOUTS), 1
    ):
        (held if rollout.arrived else failed).append(rollout)
        trusted = rollout.arrived and is_trusted(cloud, rollout.hazard)
        if trusted or len(held) == CHOICES or number == ROLLOUTS:
            for best in sorted(held, key=lambda rollout: rollout.hazard):
                yield best.way, "policy"
            held.clear()
        yield None
    while fallback:
        search = Search(cloud, rules, start, goals, seed=number)
        for rollout in failed:
            search.add(rollout.path, rollout.from_goal)
        while (path := search.grow(SEARCH_SAMPLES)) is None:
            yield None
        yield path, "fallback"
        number += 1


def routes(
    weights: Weights, fallback: bool, cloud: Cloud, start: Array, target: Target, options: Options
) -> Iterator[Route | None]:
    """Routes from rest for the caller to check, with None after every few milliseconds of work.

    Raises PlanningError, at the first step, if the start or the target rules out any.
    """
    require_clear_start(cloud, start, options.finger)
    goals = find_goals(cloud, start, target, options.finger)
    rules = rules_between(cloud, np.vstack([start, goals]), options.finger, options.margin)
    for found in _paths(weights, fallback, cloud, rules, start, goals):
        if found is None:
            yield None
            continue
        path, source = found
        for curve in curves(cloud, rules, path):
            yield Route(curve, rules, source, target, path[-1], options)
