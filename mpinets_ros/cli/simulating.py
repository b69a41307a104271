"""What the commands that start a simulated graph share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from mpinets_ros.formats.config import Config


@contextmanager
def simulating() -> Iterator["Config"]:
    """The shipped settings. Import within the block: a missing library is then explained."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from mpinets_ros.formats.config import read_config
    from mpinets_ros.ros.share import shipped

    typer.echo("Starting the nodes, on loopback. The first start compiles for a minute or two.")
    try:
        yield read_config(shipped("simulation.yaml"))
    except ModuleNotFoundError as error:
        raise ValueError(f'the simulation needs {error.name}: pip install ".[demo]"') from None
