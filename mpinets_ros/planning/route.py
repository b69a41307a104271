"""Finding a route: the policy's attempts first, and the search when they all fail."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.cloud import Cloud
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.planning.check import Rules
from mpinets_ros.planning.ends import Ends, Span, find_ends, retreat_from
from mpinets_ros.planning.errors import PlanningError, Reason
from mpinets_ros.planning.exposure import exposure, slow_rates
from mpinets_ros.planning.goals import miss, require_clear_start
from mpinets_ros.planning.request import Options, Target, same_target
from mpinets_ros.planning.rollouts import Rollout, rollouts
from mpinets_ros.planning.search import Search
from mpinets_ros.planning.timing import braking
from mpinets_ros.policy.inference import Weights

ROLLOUTS = 32  # before the search takes over
SEARCH_SAMPLES = 25  # between chances to give up
# With one camera's view, a path that looks clear may not be. Unless the network thinks one safe,
# and it keeps to seen space, it is held back until there are several to choose from.
SAFE_HAZARD, CHOICES = 0.06, 6
UNSEEN = "The way to the target passes through space that no camera has seen."


@dataclass(frozen=True, eq=False)
class Route:
    """A way to a target, not yet timed."""

    curve: Array  # control points
    goal: Array
    free: Span  # the curve's parameters between its straight legs
    ends: Ends
    source: str
    target: Target
    options: Options

    @property
    def rules(self) -> Rules:
        return self.ends.rules

    @property
    def miss(self) -> tuple[float, float]:
        return miss(self.goal, self.target.matrix) if isinstance(self.target, Pose) else (0.0, 0.0)

    def is_for(self, start: Array, target: Target, options: Options) -> bool:
        same_start = np.allclose(self.ends.leaving[0], start, rtol=0, atol=1e-9)
        return same_start and same_target(self.target, target) and options.same_as(self.options)

    def braking(self, u: float, x: float) -> Array:
        return braking(self.curve, u, x, self.options.limits, self.options.speed)

    def is_barred(self, cloud: Cloud, u: float = 0.0) -> bool:
        """Whether it goes on through unseen space, and may not."""
        if self.options.cross_unseen:
            return False
        return bool(np.isfinite(slow_rates(cloud, self.options, self.curve, u)).any())


def is_trusted(cloud: Cloud, hazard: float) -> bool:
    return bool(not cloud.field.camera[3] or hazard < SAFE_HAZARD)


def _paths(
    weights: Weights, fallback: bool, cloud: Cloud, ends: Ends, options: Options
) -> Iterator[tuple[Array, str] | None]:
    problem = cloud, ends.free, ends.leaving[-1], ends.entries
    failed: list[Rollout] = []
    held: list[tuple[bool, float, Array]] = []
    for number, rollout in enumerate(islice(rollouts(weights, *problem), ROLLOUTS), 1):
        trusted = False
        if rollout.arrived:
            unseen = exposure(cloud.unseen, options, rollout.way).sum()
            held.append((unseen > 0, rollout.hazard + unseen, rollout.way))
            trusted = not unseen and is_trusted(cloud, rollout.hazard)
        else:
            failed.append(rollout)
        if trusted or len(held) == CHOICES or number == ROLLOUTS:
            for *_, way in sorted(held, key=lambda entry: entry[:2]):
                yield way, "policy"
            held.clear()
        yield None
    while fallback:
        search = Search(*problem, seed=number)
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

    Raises PlanningError if the start or the target rules out any, or if they need unseen space.
    """
    require_clear_start(cloud, options.robot, start)
    leaving = retreat_from(cloud, start, options)
    ends, barred = find_ends(cloud, leaving, leaving[-1], target, options), 0
    for found in _paths(weights, fallback, cloud, ends, options):
        if found is None:
            yield None
            continue
        path, source = found
        for curve in ends.curves(cloud, path):
            route = Route(*curve, ends, source, target, options)
            if route.is_barred(cloud):
                barred += 1
                break
            yield route
        if barred >= (CHOICES if source == "policy" else 1):
            break
    if barred:
        raise PlanningError(Reason.UNSEEN_SPACE, UNSEEN)
