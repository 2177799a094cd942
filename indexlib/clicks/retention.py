"""Deletes the old files of the query and click logs."""

from contextlib import suppress
from pathlib import Path

# Only days on which something was logged count. A clock that jumps ahead then adds one day, and
# doesn't make every file look old.
KEEP_DAYS = 90
KEEP_BYTES = 1 << 30

_DATE_LENGTH = len("20261225")  # a file's name starts with its date


def drop_old_files(folder: Path) -> None:
    """Keep one log's newest `KEEP_DAYS` days, within `KEEP_BYTES`."""
    days, kept = set(), 0
    for path in sorted(folder.glob("[!._]*.parquet"), reverse=True):
        with suppress(FileNotFoundError):  # Another worker was quicker.
            days.add(path.name[:_DATE_LENGTH])
            kept += path.stat().st_size
            if kept > KEEP_BYTES or len(days) > KEEP_DAYS:
                path.unlink()
