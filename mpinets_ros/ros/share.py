"""The files of `config/` and `urdf/`, wherever the package is installed."""

from pathlib import Path

PROFILE_VARIABLES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"


def shipped(name: str, under: str = "config") -> Path:
    """In the checkout, or under the prefix that pip or colcon installed to."""
    root = Path(__file__).resolve().parents[2]
    folders = [root / under] if (root / "package.xml").exists() else []
    folders += [prefix / "share" / "mpinets_ros" / under for prefix in (root, *root.parents)]
    for folder in folders:
        if (folder / name).exists():
            return folder / name
    raise ValueError(f"the package's {under}/{name} is not installed")


def transport_profile(name: str) -> dict[str, str]:
    """The environment in which Fast DDS, old or new, reads a shipped profile."""
    return dict.fromkeys(PROFILE_VARIABLES, str(shipped(name)))
