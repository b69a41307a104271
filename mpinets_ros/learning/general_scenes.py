"""Furniture and clutter at any bearing, with poses that grasp the things in it."""

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.shapes import BOX, CYLINDER
from mpinets_ros.learning.layout import BATCH, DOWN, FORWARD, Layout, Span, turn


def _face_base(scene: Layout, distances: Span) -> None:
    scene.bearing = scene.between(-1, 1) * (1.7 if scene.chance(0.75) else np.pi)
    yaw = scene.between(-1, 1) * (0.3 if scene.chance(0.5) else 0.9)
    scene.stand_at(scene.bearing, scene.between(*distances), yaw)
    scene.open_towards = scene.bearing + yaw + np.pi


def _stock(scene: Layout, x: Span, y: Span, z: float, room: float, most: int, above: float) -> None:
    """Stand things on a surface, and offer grasps of the first two, a share of them from above."""
    for number in range(scene.rng.integers(1, most + 1)):
        small = number < 2 or scene.chance(0.5)
        widths, tallest = ((0.02, 0.068), 0.2) if small else ((0.02, 0.25), 0.45)
        heights = (0.04, max(min(tallest, room), 0.05))
        near = (x[0], min(x[1], x[0] + 0.4)) if number < 2 else x
        item = scene.item(
            scene.between(*near), scene.between(*y), z, widths, heights, 0.6 * small + 0.1
        )
        if number < 2:
            scene.offer_grasps(item, scene.chance(above))


def _any_way_in(scene: Layout, axes: Array) -> Array:
    swing = turn(0, scene.either_way(0.5)) @ turn(1, scene.either_way(0.5))
    return np.asarray(axes @ swing @ turn(2, scene.either_way(np.pi)))


def shelf(scene: Layout) -> None:
    _face_base(scene, (0.35, 0.8))
    depth = scene.between(0.2, 0.9)
    half_width = scene.between(0.18, 0.7)
    thick = scene.between(0.01, 0.05)
    x, y, pitch = (0.0, depth), (-half_width, half_width), scene.between(0.22, 0.5)
    levels = scene.between(-0.3, 0.45) + pitch * np.arange(scene.rng.integers(2, 6))
    levels = levels[levels < 1.4]
    z = (levels[0] - scene.between(0, 0.5), levels[-1])
    walled = scene.chance(0.7)
    for side in y:
        for run in [x] if walled else [(0, thick), (depth - thick, depth)]:
            scene.board(run, (side - thick / 2, side + thick / 2), z)
    if scene.chance(0.7):
        scene.board((depth, depth + thick), y, z)
    if half_width > 0.3 and scene.chance(0.3):
        scene.board(x, (-thick / 2, thick / 2), z)
    for level in levels:
        scene.board(x, y, (level - thick, level))
        if level < min(0.95, levels[-1]):
            _stock(
                scene,
                (0.04, depth),
                (0.05 - half_width, half_width - 0.05),
                level,
                pitch - thick,
                5,
                0,
            )
            scene.offer(
                scene.inside((0, min(depth, 0.4)), y, (level, level + pitch)),
                _any_way_in(scene, FORWARD),
            )


def desk(scene: Layout) -> None:
    """A table on legs, with things on it and room beneath."""
    _face_base(scene, (0.25, 0.7))
    x, half_width = (0.0, scene.between(0.5, 1.1)), scene.between(0.35, 1.0)
    y, top, thick = (-half_width, half_width), scene.between(-0.15, 0.55), scene.between(0.02, 0.06)
    scene.board(x, y, (top - thick, top))
    for leg_x in (0.05, x[1] - 0.05):
        for leg_y in (y[0] + 0.05, y[1] - 0.05):
            scene.board(
                (leg_x - 0.025, leg_x + 0.025), (leg_y - 0.025, leg_y + 0.025), (top - 0.75, top)
            )
    for _ in range(2):
        _stock(scene, (0.04, x[1]), (max(y[0], -0.6), min(y[1], 0.6)), top, 0.5, 7, 0.3)
    if top > 0.1:
        scene.offer(
            scene.inside((0, 0.35), y, (top - 0.4, top - 0.05)), _any_way_in(scene, FORWARD)
        )
    scene.offer(scene.inside((0, 0.5), y, (top, top + 0.2)), _any_way_in(scene, DOWN))


def _crate(scene: Layout, x: Span, y: Span, z: Span, thick: float, front: float) -> None:
    """A floor, three full walls, and a front wall up to the height `front`."""
    scene.board(x, y, (z[0] - thick, z[0]))
    scene.board(x, (y[0] - thick, y[0]), z)
    scene.board(x, (y[1], y[1] + thick), z)
    scene.board((x[1], x[1] + thick), y, z)
    scene.board((-thick, 0), y, (z[0] - thick, front))


def bin_(scene: Layout) -> None:
    """An open box, often with its lid leaning over it."""
    _face_base(scene, (0.2, 0.55))
    depth = scene.between(0.25, 0.8)
    half_width = scene.between(0.14, 0.42)
    floor = scene.between(-0.5, 0.3)
    x, y, z = (0.0, depth), (-half_width, half_width), (floor, floor + scene.between(0.12, 0.75))
    thick = scene.between(0.005, 0.05)
    _crate(scene, x, y, z, thick, z[1] - scene.chance(0.4) * scene.between(0, 0.5) * (z[1] - z[0]))
    if scene.chance(0.5):
        lid = turn(1, scene.between(0.6, 1.9))
        scene.solid(
            (depth, 0, z[1]) - lid[:, 0] * depth / 2, (depth / 2, half_width, thick / 2), lid
        )
    for _ in range(2):
        _stock(scene, (0.05, depth - 0.05), (y[0] + 0.08, y[1] - 0.08), floor, 0.3, 2, 0.9)
    scene.offer(scene.inside(x, y, z), _any_way_in(scene, DOWN))


def cage(scene: Layout) -> None:
    """A closed box whose front has bars across it."""
    _face_base(scene, (0.3, 0.65))
    depth = scene.between(0.3, 0.8)
    half_width = scene.between(0.2, 0.45)
    floor = scene.between(-0.1, 0.5)
    x, y, z = (0.0, depth), (-half_width, half_width), (floor, floor + scene.between(0.4, 0.8))
    thick, level = scene.between(0.01, 0.05), floor + scene.chance(0.5) * scene.between(0, 0.15)
    _crate(scene, x, y, z, thick, level)
    scene.board(x, y, (z[1], z[1] + thick))
    while (level := level + scene.between(0.16, 0.4)) < z[1]:
        scene.board((-thick, 0), y, (level, level := level + scene.between(0.02, 0.08)))
    if scene.chance(0.25):
        post = scene.between(*y)
        scene.board((-thick, 0), (post - 0.02, post + 0.02), z)
    for _ in range(2):
        _stock(scene, (0.08, depth - 0.04), (y[0] + 0.1, y[1] - 0.1), floor, 0.3, 2, 0.2)
    scene.offer(scene.inside((0.05, min(depth, 0.45)), y, z), _any_way_in(scene, FORWARD))


def floating(scene: Layout, count: int) -> Array:
    """Add blocks, plates and rods in mid-air. Returns their centres."""
    scene.frame = np.eye(4)
    bearings = scene.bearing + scene.rng.normal(0, 1.0, count)
    centres = turn(2, bearings)[:, :, 0] * scene.rng.uniform(0.3, 0.9, (count, 1))
    centres[:, 2] = scene.rng.uniform(0, 1.0, count)
    for centre, rotation in zip(centres, scene.any_rotations(count), strict=True):
        half = np.exp(scene.rng.uniform(np.log(0.005), np.log(0.35), 3))
        if scene.chance(0.5):
            half = scene.rng.uniform(0.03, 0.12, 3)
        kind = CYLINDER if scene.chance(0.25) else BOX
        if kind == CYLINDER:
            half[:2] = min(half[0], 0.15)
        scene.solid(centre, half, rotation if scene.chance(0.6) else None, kind)
    return centres


def clutter(scene: Layout) -> None:
    """Nothing but floating things, with the hand turned any way among them."""
    centres = floating(scene, int(scene.rng.integers(3, 20)))
    for _ in range(3):
        near = scene.rng.choice(centres, BATCH) + scene.rng.normal(0, 0.15, (BATCH, 3))
        scene.offer(near, scene.any_rotations())
