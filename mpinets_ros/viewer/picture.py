"""One moment of a motion: the cell as it is, beside what the policy knows of it."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from mpinets_ros.compiled import Array
from mpinets_ros.perception.observation import Observation
from mpinets_ros.sim.model import mujoco
from mpinets_ros.viewer.stage import (
    HEIGHT,
    PLANNED,
    TRAVELLED,
    WIDTH,
    Colour,
    Stage,
    aim,
    draw_line,
    draw_points,
)

_LOW, _HIGH, _REMEMBERED = (0.2, 0.33, 0.55), (0.4, 0.85, 1.0), (0.6, 0.45, 0.8)
_ROBOT, _TARGET = (1.0, 1.0, 1.0), (1.0, 0.25, 0.3)
_FRESH = 0.2  # seconds


def _draw_observation(drawing: mujoco.MjvScene, observation: Observation) -> None:
    height = np.clip(observation.scene[:, 2:] / 0.3, 0, 1)
    colours = (1 - height) * _LOW + height * _HIGH
    colours[observation.ages > _FRESH] = _REMEMBERED
    draw_points(drawing, observation.scene, colours, 0.0018)
    draw_points(drawing, observation.robot, _ROBOT, 0.0028)
    draw_points(drawing, observation.target, _TARGET, 0.004)


def _caption(pixels: Array, title: str, legend: dict[str, Colour]) -> Image.Image:
    image = Image.fromarray(pixels)
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, WIDTH, 68), fill=(24, 26, 32))
    pen.text((14, 8), title, font_size=24)
    left = 14.0
    for label, colour in legend.items():
        pen.rectangle((left, 45, left + 12, 57), fill=tuple(int(255 * c) for c in colour))
        pen.text((left + 18, 40), label, font_size=18)
        left += pen.textlength(label, font_size=18) + 44
    return image


def save_picture(
    path: Path, stage: Stage, observation: Observation, planned: Array, travelled: Array
) -> None:
    """`planned` and `travelled` are (n, 3) ways of the hand."""
    camera, panels = mujoco.MjvCamera(), []
    aim(camera)
    with mujoco.Renderer(stage.model, HEIGHT, WIDTH, len(observation.scene) + 10_000) as renderer:
        for as_it_is in True, False:
            renderer.update_scene(stage.data, camera)
            renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = as_it_is
            if not as_it_is:
                renderer.scene.ngeom = 0
                _draw_observation(renderer.scene, observation)
            draw_line(renderer.scene, planned, PLANNED)
            draw_line(renderer.scene, travelled, TRAVELLED)
            panels.append(renderer.render())
    ways = {"first plan": PLANNED, "way taken": TRAVELLED}
    labels = {
        "scene": _HIGH,
        "hidden but remembered": _REMEMBERED,
        "robot": _ROBOT,
        "goal": _TARGET,
    }
    picture = Image.new("RGB", (2 * WIDTH, HEIGHT))
    picture.paste(_caption(panels[0], "A red box moves into the arm's way", ways), (0, 0))
    picture.paste(_caption(panels[1], "What the policy knows, from depth", labels), (WIDTH, 0))
    picture.save(path, optimize=True)
