"""Worker processes for the files that could crash, hang or exhaust their converter."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
from dataclasses import asdict

from pipelines.convert.messages import load_document, receive, send
from pipelines.convert.options import ConvertOptions
from pipelines.document import Document, Source


class WorkerPool:
    """Starts a worker when none is free, and reuses it until it exits. Thread-safe."""

    def __init__(self, options: ConvertOptions) -> None:
        self._options = options
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()

    def convert(self, function: str, source: Source) -> Document:
        worker = self._take()
        try:
            document = worker.convert(function, source)
        except (EOFError, BrokenPipeError):
            with self._lock:
                self._busy.discard(worker)
            return Document(problem=self._cause_of_death(worker.end()), was_interrupted=True)
        with self._lock:
            self._busy.discard(worker)
            self._idle.append(worker)
        return document

    def close(self) -> None:
        with self._lock:
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.pop().end()

    def _take(self) -> "_Worker":
        with self._lock:
            while self._idle and not self._idle[-1].is_alive():
                self._idle.pop().end()
            worker = self._idle.pop() if self._idle else _Worker(self._options)
            self._busy.add(worker)
        return worker

    def _cause_of_death(self, status: int) -> str:
        if status == -signal.SIGALRM:
            return f"converting it took more than {self._options.timeout:g} s (CONVERT_TIMEOUT)"
        return (
            f"the converter crashed (status {status}): the file is damaged, or needs more than "
            f"{self._options.memory_mb} MB (CONVERT_MEMORY_MB)"
        )


class _Worker:
    def __init__(self, options: ConvertOptions) -> None:
        # Its own session keeps Ctrl-C from it, and lets us kill its children with it.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pipelines.convert.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        send(self._requests, json.dumps(asdict(options)).encode())

    def convert(self, function: str, source: Source) -> Document:
        request = json.dumps(
            [function, source.url, dict(source.headers), source.selectors]
        ).encode()
        send(self._requests, request, source.body)
        return load_document(receive(self._answers))

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def end(self) -> int:
        """End the process and its children, and give its exit status."""
        self.kill()
        with contextlib.suppress(BrokenPipeError):
            self._requests.close()
        self._answers.close()
        return self._process.wait()
