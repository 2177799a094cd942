"""Crawl workers as real processes, for tests and benchmarks that run several at once."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

FULL_SPEED = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": 0}

_PATIENCE = 120


class Worker(subprocess.Popen[bytes]):
    def __init__(self, output: Path, words: list[str]) -> None:
        self._output = output
        root = str(Path(__file__).parents[2])
        variables = {"SCRAPY_SETTINGS_MODULE": "crawler.settings", "PYTHONPATH": root}
        with output.open("wb") as file:
            super().__init__(
                [sys.executable, "-m", "scrapy", "crawl", "web", *words],
                stdout=file,
                stderr=subprocess.STDOUT,
                cwd=output.parent,
                env=os.environ | variables,
            )

    @property
    def output(self) -> str:
        return self._output.read_text()

    def finish(self, status: int = 0, timeout: float = _PATIENCE) -> str:
        if self.wait(timeout) != status:
            raise AssertionError(f"The worker exited with {self.returncode}:\n{self.output}")
        return self.output


class Workers:
    """Starts workers with common settings, and kills those that are left."""

    def __init__(self, folder: Path, **settings: object) -> None:
        self._folder = folder
        self.data = folder / "data"
        self._settings = {"DATA_DIR": self.data, **settings}
        self._started: list[Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._started:
            worker.kill()
            worker.wait()

    def start(self, **options: object) -> Worker:
        """Upper-case names are settings, and the others are arguments. None leaves one out."""
        words = []
        for name, value in (self._settings | options).items():
            text = ",".join(value) if isinstance(value, list) else value
            if value is not None:
                words += ["-s" if name.isupper() else "-a", f"{name}={text}"]
        self._started.append(Worker(self._folder / f"worker-{len(self._started)}.log", words))
        return self._started[-1]

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            is_over = all(worker.poll() is not None for worker in self._started)
            if (is_over or time.monotonic() > deadline) and not condition():
                outputs = "\n".join(worker.output for worker in self._started)
                raise AssertionError(f"Waited in vain. The workers said:\n{outputs}")
            time.sleep(0.02)
