"""Output that the commands share: a result as text or JSON, warnings and sizes."""

import json
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from indexlib.storage import default_data_folder
from indexlib.storage.store import DataFolder
from indexlib.terminal import printable


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def report(arguments: Namespace, fields: Any, lines: Iterable[str]) -> None:
    """Print `fields` as JSON if --json was given, and otherwise `lines`."""
    if arguments.json:
        print(json.dumps(fields))
    else:
        for line in lines:
            print(printable(line))


def warn(message: object) -> None:
    print(f"warning: {printable(str(message))}", file=sys.stderr)


def data_option(data: DataFolder) -> str:
    """What to put after a suggested command, so that it finds this folder."""
    is_default = Path(data) == Path(default_data_folder())
    return "" if is_default else f" --data {shlex.quote(str(data))}"


def size(length: float) -> str:
    """A number of bytes in decimal units, such as 1.5 MB."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if length < 1000:
            return f"{length:.{0 if unit == 'bytes' else 1}f} {unit}"
        length /= 1000
    return f"{length:.1f} TB"
