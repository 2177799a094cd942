"""Real `dask scheduler` and `dask worker` processes, every listener on loopback."""

import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import distributed

from tests.support.redis_server import free_port
from tests.support.serving import eventually

LISTENERS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class DaskCluster:
    """Workers have no nanny, so one that is killed stays dead."""

    def __init__(self, folder, protocol="tcp", environment=None):
        self._folder = folder
        self._protocol = protocol
        self._environment = os.environ | (environment or {})
        self._port = free_port()
        self._stack = ExitStack()
        self.address = f"{protocol}://127.0.0.1:{self._port}"
        self.workers = {}

    def __enter__(self):
        self.start_scheduler()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start_scheduler(self):
        self.scheduler = self._start("scheduler", "--port", str(self._port))

    def start_worker(self, name):
        options = ["--no-nanny", "--nthreads", "1", "--memory-limit", "0", "--name", name]
        options += ["--local-directory", str(self._folder)]
        self.workers[name] = self._start("worker", self.address, *options)

    def have_workers(self, *names):
        """Start those that aren't running, and wait until the scheduler knows just these."""
        for name in names:
            if name not in self.workers:
                self.start_worker(name)
        eventually(lambda: self.replicas().keys() == {*names})

    def kill(self, name):
        with self.workers.pop(name) as process:
            process.kill()

    @contextmanager
    def frozen(self, name):
        """The worker keeps its connections, and answers on none of them."""
        self.workers[name].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.workers[name].send_signal(signal.SIGCONT)

    def replicas(self):
        """The (version, shard) of each actor, by its worker's name."""
        with distributed.Client(self.address, set_as_default=False, timeout=90) as client:
            workers = client.scheduler_info(n_workers=-1)["workers"]
            keys = client.has_what()
        return {
            worker["name"]: sorted(
                (int(found[1]), int(found[2]))
                for key in keys.get(address, ())
                if (found := re.match(r"replica-version(\d+)-shard(\d+)", key))
            )
            for address, worker in workers.items()
        }

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options, *LISTENERS]
        with (self._folder / f"{role}.log").open("a") as log:
            process = subprocess.Popen(
                [*command, "--protocol", self._protocol],
                stdout=log,
                stderr=log,
                env=self._environment,
            )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process
