"""The three kinds of scene in the Motion Policy Networks paper, at the paper's sizes."""

import numpy as np

from mpinets_ros.learning.layout import BATCH, DOWN, FORWARD, Layout, Span, turn


def tabletop(scene: Layout) -> None:
    """One or two tables with 3 to 14 things on them. The hand points down, just above them."""
    top = 0.0 if scene.chance(0.35) else scene.between(0, 0.4)
    front, right = scene.between(0.275, 0.375), -scene.between(0.55, 1.0)
    mirror, z = (1 if scene.chance(0.7) else -1), (-0.02, top)
    areas = [((front, 1.1), (mirror * right, mirror * scene.between(0.5, 0.9)))]
    scene.board((front, scene.between(1.275, 1.375)), (mirror * right, mirror * 1.55), z)
    half_plate = scene.between(0.45, 0.47)
    if scene.chance(0.5):
        half_plate, length = scene.between(0.275, 0.325), scene.between(0.05, 1.375)
        side = (mirror * right, -mirror * half_plate)
        scene.board((front - length, front), side, z)
        areas.append(((front - 0.6 * length, front), side))
    scene.board((-front, front), (-half_plate, half_plate), (-0.02, 0))

    sizes = np.array([abs((x[1] - x[0]) * (y[1] - y[0])) for x, y in areas])
    items = []
    for area in scene.rng.choice(len(areas), scene.rng.integers(3, 15), p=sizes / sizes.sum()):
        x = scene.between(*areas[area][0])
        y = scene.between(*areas[area][1])
        round_one = scene.chance(0.3)
        widths = (0.1, 0.3) if round_one else (0.05, 0.15)
        items.append(scene.item(x, y, top, widths, (0.05, 0.35), round_one))
    things = np.array(items)
    for area in [0, 0, len(areas) - 1]:
        positions = scene.inside(*areas[area], (top, top))
        under = (
            np.linalg.norm(positions[:, None, :2] - things[:, :2, 3], axis=2)
            < things[:, 3, 0] + 0.01
        )
        positions[:, 2] += (2 * things[:, 3, 2] * under).max(1) + scene.rng.triangular(
            0.01, 0.01, 0.12, BATCH
        )
        tilt = turn(1, scene.either_way(np.pi / 8)) @ turn(0, scene.either_way(np.pi / 4))
        scene.offer(positions, turn(2, scene.either_way(np.pi)) @ tilt @ DOWN)


def cubby(scene: Layout) -> None:
    """Two by two compartments, half the time with inner boards missing. The hand is level."""
    depth, half = scene.between(0.15, 0.55), scene.between(0.01, 0.03) / 2
    scene.stand_at(0, scene.between(0.45, 0.65) + depth / 2, scene.between(-1, 1) * np.pi / 18)
    scene.open_towards = np.pi
    ys = [-scene.between(0.6, 0.8), scene.between(-0.1, 0.1), scene.between(0.6, 0.8)]
    zs = [scene.between(0.1, 0.3), scene.between(0.35, 0.55), scene.between(0.6, 0.8)]
    if scene.chance(0.5):
        for boards in [[ys], [zs], [ys, zs]][scene.rng.integers(3)]:
            del boards[1]
    x = (-depth / 2, depth / 2)
    scene.board((x[1] - half, x[1] + half), (ys[0], ys[-1]), (0, zs[-1]))
    for y in ys:
        scene.board(x, (y - half, y + half), (zs[0] - half, zs[-1] + half))
    for z in zs:
        scene.board(x, (ys[0], ys[-1]), (z - half, z + half))
    for column in range(len(ys) - 1):
        for row in range(len(zs) - 1):
            positions = scene.inside(x, (ys[column], ys[column + 1]), (zs[row], zs[row + 1]))
            scene.offer(
                positions, turn(2, scene.either_way(np.pi / 4)) @ FORWARD @ scene.flipped(0.15)
            )


def _drawer_fronts(
    scene: Layout, x: Span, y: Span, z: Span, split: float
) -> list[tuple[Span, Span]]:
    """Halve a dresser's face again and again, with a board at each cut."""
    wide, tall = y[1] - y[0] >= 0.3, z[1] - z[0] >= 0.3
    if not (scene.chance(split) and (wide or tall)):
        return [(y, z)]
    upright = wide and (not tall or scene.chance(0.5))
    low, high = y if upright else z
    cut = ((low + high) / 2 - 0.005, (low + high) / 2 + 0.005)
    scene.board(x, *((cut, z) if upright else (y, cut)))
    halves = [(part, z) if upright else (y, part) for part in ((low, cut[0]), (cut[1], high))]
    return [
        front for half in halves for front in _drawer_fronts(scene, x, *half, 0.8 * min(split, 0.7))
    ]


def dresser(scene: Layout) -> None:
    """A chest with two drawers open. The hand points straight down into them."""
    width = scene.between(0.8, 1.2)
    depth = scene.between(0.2, 0.4)
    height = scene.between(0.55, 0.85)
    yaw = scene.between(-1, 1) * np.pi / 3
    scene.stand_at(0, scene.between(0.55, 0.75), yaw, scene.between(-0.1, 0.1))
    scene.open_towards = np.pi + yaw
    x, y, z = (-depth / 2, depth / 2), (-width / 2, width / 2), (0.01, height + 0.01)
    for side in ((y[0] - 0.01, y[0]), (y[1], y[1] + 0.01)):
        scene.board(x, side, (0, z[1] + 0.01))
    for level in ((0, z[0]), (z[1], z[1] + 0.01)):
        scene.board(x, y, level)
    scene.board((x[1] - 0.01, x[1]), y, z)
    fronts = _drawer_fronts(scene, x, y, z, 1.0)
    # Two drawers that the arm is likely to get into, so that small ones are as common as large.
    middles = (
        np.array([[x[0] - depth / 2, sum(across) / 2, 0, 1] for across, _ in fronts])
        @ scene.frame.T
    )
    unlikely = np.abs(np.hypot(middles[:, 0], middles[:, 1]) - 0.5) > 0.27
    opened = np.argsort(scene.rng.random(len(fronts)) + 0.7 * unlikely)[:2]
    for number, (across, up) in enumerate(fronts):
        face = x[0] - 0.81 * depth * (number in opened)
        run = (face, face + 0.9 * depth)
        scene.board((face - 0.019, face), across, up)
        scene.board((run[1] - 0.004, run[1]), across, up)
        scene.board(run, across, (up[0], up[0] + 0.004))
        scene.board(run, (across[0], across[0] + 0.004), up)
        scene.board(run, (across[1] - 0.004, across[1]), up)
        if number in opened:
            positions = scene.inside(
                (face + 0.03, x[0] - 0.02),
                (across[0] + 0.06, across[1] - 0.06),
                (up[0], up[1] - 0.03),
            )
            scene.offer(
                positions, turn(2, scene.either_way(np.pi / 4) - yaw) @ DOWN @ scene.flipped(0.7)
            )
