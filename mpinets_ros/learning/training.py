"""A training run: cloning, then fine-tuning, in a folder from which it resumes."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from mpinets_ros.learning import dataset
from mpinets_ros.learning.cloning import clone
from mpinets_ros.learning.finetuning import fine_tune
from mpinets_ros.learning.learner import Learner
from mpinets_ros.learning.views import Views
from mpinets_ros.policy.action import HAZARD

SAVE_SECONDS = 30
ARMS_PER_SCENE = 8


@dataclass(frozen=True)
class Recipe:
    cloned: int  # samples in each stage
    tuned: int
    width: int
    blocks: int
    arms: int
    seed: int
    start: Path | None  # a policy file to go on from, in place of cloning


def _device(name: str | None) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise ValueError("--device cuda was asked for, but PyTorch finds no GPU")
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


def train(
    data: Sequence[Path], run: Path, recipe: Recipe, device_name: str | None, command: str
) -> Iterator[tuple[str, int, dict[str, float]]]:
    """Yields the stage ("cloned" or "tuned"), its samples so far and its latest figures.

    `run` gets `checkpoint.safetensors`, `policy.safetensors` and `log.jsonl`.
    """
    device, checkpoint = _device(device_name), run / "checkpoint.safetensors"
    torch.manual_seed(recipe.seed)
    learner = Learner(recipe.width, recipe.blocks, device)
    learner.network.head.bias.data[HAZARD] = -4.0  # about as rare as touches are at first
    if checkpoint.exists():
        learner.resume(checkpoint)
        torch.manual_seed(recipe.seed + learner.progress["cloned"] + learner.progress["tuned"])
    elif recipe.start:
        learner.start_from(recipe.start)
    views = Views(dataset.load(data), max(recipe.arms // ARMS_PER_SCENE, 1), device)
    run.mkdir(parents=True, exist_ok=True)
    saved = time.monotonic()
    for stage, steps in (
        ("cloned", clone(learner, views, min(recipe.arms, 8192), recipe.cloned)),
        ("tuned", fine_tune(learner, views, recipe.arms, recipe.tuned)),
    ):
        total = getattr(recipe, stage)
        # Once fine-tuning has begun, more cloning would undo it.
        if learner.progress[stage] >= total or (stage == "cloned" and learner.progress["tuned"]):
            continue
        for figures in steps:
            done = learner.progress[stage]
            with (run / "log.jsonl").open("a") as log:
                print(json.dumps({stage: done, **figures}), file=log)
            if done >= total or time.monotonic() > saved + SAVE_SECONDS:
                learner.save(checkpoint)
                learner.network.export(run / "policy.safetensors", command)
                saved = time.monotonic()
            yield stage, done, figures
