"""File modes. What Freshdex writes may hold private pages, so it is for its owner alone.

A folder that is open to its group but closed to others was shared on purpose, and what is made in
it gets the group's permissions too.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

_FOLDERS = frozenset(
    {"corpus", "index", "frontier", "logs", "takedowns", "sessions", "sources", "httpcache"}
    | {"copies", "freshdex-demo", "refreshes", "upgrades"}
)
_FILES = frozenset({"freshdex.toml", "ranking.toml"})


def folder_mode(path: Path) -> int:
    """The mode for a new folder at `path`."""
    around = path.parent.stat().st_mode
    return stat.S_IRWXU | (0 if around & stat.S_IRWXO else around & stat.S_IRWXG)


def private_opener(path: str | os.PathLike[str], flags: int) -> int:
    """An `opener` for `open`, which gives a new file its mode before anything is in it."""
    return os.open(path, flags, folder_mode(Path(path)) & 0o660)


def close_to_others(data: Path) -> None:
    """Take group's and others' permissions from a data folder that every user may enter.

    A folder that also holds other things, such as a home folder, keeps its own mode.
    """
    if not data.stat().st_mode & stat.S_IRWXO:
        return
    entries = list(data.iterdir())
    for entry in entries:
        if entry.name in _FOLDERS and entry.is_dir() and entry.stat().st_mode & stat.S_IRWXO:
            for folder, _, files in os.walk(entry, topdown=False):
                for path in (*(Path(folder, name) for name in files), Path(folder)):
                    _keep_to_owner(path)
    if all(entry.name in _FOLDERS | _FILES or entry.suffix == ".lock" for entry in entries):
        for path in (*filter(Path.is_file, entries), data.resolve()):
            _keep_to_owner(path)


def _keep_to_owner(path: Path) -> None:
    # It may be another user's, or on a file system that has no modes, or deleted meanwhile.
    with suppress(OSError):
        mode = path.lstat().st_mode
        if not (stat.S_ISLNK(mode) or mode & stat.S_ISVTX):
            path.chmod(mode & stat.S_IRWXU)
