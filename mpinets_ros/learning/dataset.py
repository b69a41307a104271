"""A data set: a folder of shards, each of scenes with the expert's paths through them."""

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.formats.tensors import read_tensors, write_tensors
from mpinets_ros.geometry.cloud import index_cloud
from mpinets_ros.geometry.shapes import surface_cloud
from mpinets_ros.learning.expert import expert_path
from mpinets_ros.learning.scenes import Scene, make_scene, pick_problem
from mpinets_ros.planning.polyline import resampled
from mpinets_ros.robot.limits import PANDA

SHARD_SCENES = 100
WAYPOINTS = 48
_PLAIN_ROBOT = {"bounds": PANDA.bounds, "load": np.zeros((2, 3)), "carried": np.zeros((4, 4))}
ARRAYS = ["shapes", "shape_counts", "family", "finger", "stops", "view", "paths", "path_counts"]
ARRAYS += _PLAIN_ROBOT


def _expert_paths(scene: Scene, problems: int, rng: np.random.Generator) -> Iterator[Array]:
    cloud = index_cloud(surface_cloud(scene.shapes))
    for _ in range(problems):
        start, goals = pick_problem(scene, rng)
        path = expert_path(cloud, start, goals[0], scene.robot, int(rng.integers(1 << 31)))
        if path is not None and (start != goals[0]).any():
            yield resampled(path, WAYPOINTS)


def _write_shard(
    folder: Path, recipe: dict[str, int], family: str | None, job: tuple[int, int]
) -> int:
    number, count = job
    path, notes = folder / f"{number:06}.safetensors", {**recipe, "family": family}
    if path.exists():
        arrays, found = read_tensors(path, "shard")
        if differs := [f"{key} {found.get(key)}" for key in notes if found.get(key) != notes[key]]:
            raise ValueError(f"{path} was made with {', '.join(differs)}: choose another folder")
        if len(arrays["finger"]) >= count:
            return count
    rng = np.random.default_rng([recipe["seed"], number])
    scenes, paths = [], []
    for _ in range(count):
        scenes.append(make_scene(rng, family))
        paths.append(
            list(_expert_paths(scenes[-1], recipe["paths"], rng)) if recipe["paths"] else []
        )
    arrays = {
        "shapes": np.concatenate([scene.shapes for scene in scenes], dtype=np.float32),
        "shape_counts": np.array([len(scene.shapes) for scene in scenes]),
        "family": np.array([scene.family for scene in scenes]),
        "paths": np.array([p for group in paths for p in group], np.float32).reshape(
            -1, WAYPOINTS, 7
        ),
        "path_counts": np.array([len(group) for group in paths]),
    }
    robots = [scene.robot for scene in scenes]
    arrays["bounds"] = np.array([robot.bounds for robot in robots], np.float32)
    arrays["load"] = np.array([robot.load for robot in robots], np.float32)
    arrays["carried"] = np.array([robot.carried.sum(0) for robot in robots], np.float32)  # 0 or 1
    for name in ("finger", "stops", "view"):
        arrays[name] = np.array([getattr(scene, name) for scene in scenes], np.float32)
    write_tensors(path, "shard", arrays, notes)
    return count


def generate(
    folder: Path, scenes: int, paths: int, seed: int, family: str | None, workers: int
) -> Iterator[int]:
    """Write the shards that `folder` lacks, yielding each one's number of scenes.

    The data depends on the seed alone, not on the workers or on where a run was interrupted.
    """
    folder.mkdir(parents=True, exist_ok=True)
    write = partial(_write_shard, folder, {"seed": seed, "paths": paths}, family)
    jobs = list(
        enumerate(min(SHARD_SCENES, scenes - first) for first in range(0, scenes, SHARD_SCENES))
    )
    if workers == 1:
        yield from map(write, jobs)
        return
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(write, jobs)


def _read_shard(file: Path) -> dict[str, Array]:
    arrays, notes = read_tensors(file, "shard")
    if notes["version"] == 1:  # all for a Panda with an empty hand
        count = len(arrays.get("finger", ()))
        for name, row in _PLAIN_ROBOT.items():
            arrays[name] = np.repeat(np.array([row], np.float32), count, axis=0)
    if missing := set(ARRAYS) - set(arrays):
        raise ValueError(f"{file} lacks {', '.join(sorted(missing))}")
    return arrays


def load(folders: Sequence[Path]) -> dict[str, Array]:
    """Every shard of the folders, joined."""
    shards: list[dict[str, Array]] = []
    for folder in folders:
        files = sorted(folder.glob("*.safetensors"))
        if not files:
            raise ValueError(f"{folder} holds no shards: make some with `mpinets generate`")
        shards += map(_read_shard, files)
    return {name: np.concatenate([shard[name] for shard in shards]) for name in ARRAYS}
