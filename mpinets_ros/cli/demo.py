"""`mpinets demo`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from mpinets_ros.ros.tour import Leg, Result

_HEADINGS = "goal", "mode", "path by", "time", "error", "clearance", "tracking", ""
_ROW = "{:<18} {:<12} {:<9} {:>6} {:>8} {:>10} {:>9}  {}"


def demo(
    headless: Annotated[bool, typer.Option("--headless", help="Open no window.")] = False,
    picture: Annotated[
        Path | None, typer.Option(help="Save a PNG of the arm passing the moving box.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(help="Settings in place of config/simulation.yaml.")
    ] = None,
) -> None:
    """Drive a simulated Panda to five goals from depth alone, through the real ROS 2 nodes.

    Exits 0 only if each goal is reached with no contact and no broken limit.
    """
    if picture and not (picture.suffix.lower() == ".png" and picture.parent.is_dir()):
        raise ValueError(f"--picture must be a .png file in a folder that exists, not {picture}")
    windowed = not headless and any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    if not headless and not windowed:
        typer.echo("There is no display, so no window opens; --picture FILE.png saves a picture.")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        reached = _tour(config, windowed, picture)
    except ModuleNotFoundError as error:
        raise ValueError(f'the demo needs {error.name}: pip install ".[demo]"') from None
    raise typer.Exit(0 if reached else 1)


def _tour(config: Path | None, windowed: bool, picture: Path | None) -> bool:
    from rich.console import Console

    from mpinets_ros.formats.config import read_config
    from mpinets_ros.ros.share import shipped
    from mpinets_ros.ros.simulation import Simulation
    from mpinets_ros.ros.spectator import Spectator
    from mpinets_ros.ros.tour import TOUR, run_leg

    settings = read_config(config or shipped("simulation.yaml"))
    typer.echo("Starting the simulator, perception and policy nodes.")
    with Console().status("The first start compiles for a minute or two."):
        simulation = Simulation(settings)
    with simulation:
        spectator = Spectator(simulation)
        if windowed:
            spectator.open_window()
        domain = simulation.graph.environment["ROS_DOMAIN_ID"]
        typer.echo(f"They run on loopback, in ROS domain {domain}.\n")
        typer.echo(_ROW.format(*_HEADINGS))
        for leg in TOUR:
            if picture and leg.intrusion:
                spectator.keep_clouds()
            result = run_leg(simulation, leg)
            typer.echo(_row(leg, result))
            if result.faults:
                return False
            if picture and leg.intrusion:
                spectator.save(picture, result)
    typer.echo(f"\nAll {len(TOUR)} goals were reached, with no contact and no broken limit.")
    return True


def _row(leg: "Leg", result: "Result") -> str:
    reports = result.reports
    return _ROW.format(
        leg.name,
        leg.mode,
        result.status.source,
        f"{reports[-1].time - reports[0].time:.1f} s",
        f"{1000 * result.error[0]:.1f} mm",
        f"{1000 * min(report.clearance for report in reports):.0f} mm",
        f"{1000 * max(report.tracking_error for report in reports):.1f} mm",
        "FAILED: " + "; ".join(result.faults) if result.faults else "reached",
    )
