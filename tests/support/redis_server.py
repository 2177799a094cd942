"""A real redis-server on a free loopback port, for tests and benchmarks."""

import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Self

import redis


class RedisServer:
    """`options` are redis-server's own, such as "--requirepass", "secret"."""

    def __init__(self, folder: Path, *options: str, persistent: bool = True) -> None:
        self._folder = folder
        self._options = ["--appendonly", "yes" if persistent else "no", *options]
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        program = shutil.which("redis-server")
        if program is None:
            raise RuntimeError("redis-server is not installed. scripts/test installs it.")
        self._folder.mkdir(parents=True, exist_ok=True)
        log = self._folder / "redis.log"
        log.write_text("")
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        files = ["--dir", str(self._folder), "--save", "", "--logfile", str(log)]
        self.process = subprocess.Popen([program, *address, *files, *self._options])
        deadline = time.monotonic() + 60
        while "ready to accept connections" not in log.read_text().lower():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"redis-server did not start:\n{log.read_text()}")
            time.sleep(0.01)

    def kill(self) -> None:
        """As a crash would."""
        self.process.kill()
        self.process.wait()

    def lose_data(self) -> None:
        """While it is down."""
        shutil.rmtree(self._folder)

    def client(self) -> redis.Redis:
        return redis.Redis("127.0.0.1", self.port)


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])
