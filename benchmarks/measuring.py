"""Timing whole processes, and printing tables."""

import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float


def run_python(*arguments: object, cores: int | None = None) -> Usage:
    """Run this interpreter with the arguments, on the first `cores` cores or on all."""
    command = [sys.executable, *map(str, arguments)]
    if cores:
        command = ["taskset", "--cpu-list", f"0-{cores - 1}", *command]
    # A child starts with its parent's peak memory, so a small process stands between.
    timer = [sys.executable, "-I", __file__]
    report = subprocess.run([*timer, *command], stdout=subprocess.PIPE, check=True).stdout
    return Usage(*map(float, report.split()))


def _time_command(command: list[str]) -> int:
    started = time.perf_counter()
    status = subprocess.call(command, stdout=subprocess.DEVNULL)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
    return status


def bytes_in(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files if file.is_file())


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, as the docs have it."""
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


if __name__ == "__main__":
    sys.exit(_time_command(sys.argv[1:]))
