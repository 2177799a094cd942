"""Runs `scrapy crawl web` in a process of its own, forked from one that has done the imports."""

import multiprocessing
import os
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

import pyarrow.dataset

from indexlib.storage import local
from indexlib.takedowns.visible import read_corpus
from tests.support.faults import Fault

FULL_SPEED = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": 0}
DEADLINE = 120

_FAULT_FIRED = "The fault has fired."

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [__name__, "scrapy.cmdline", "crawler.commands.crawl", "crawler.protocols.web"]
)


class Crawl:
    """Starts at once. Upper-case keywords are settings, and the others are arguments.

    `fault` is the kind of a disk fault, and the number of the file operation that it strikes.
    """

    def __init__(
        self,
        data,
        *seeds,
        environment=(),
        options=(),
        fault=None,
        command=("crawl", "web"),
        **given,
    ):
        self.data = Path(data)
        if seeds:
            given["seeds"] = ",".join(
                seed if isinstance(seed, str) else seed.url() for seed in seeds
            )
        command = ["scrapy", *command, *options]
        for name, value in (FULL_SPEED | {"DATA_DIR": data} | given).items():
            if value is not None:
                command += ["-s" if name.isupper() else "-a", f"{name}={value}"]
        handle, self._output = tempfile.mkstemp(dir=self.data.parent, suffix=".log")
        os.close(handle)
        environment = {**os.environ, **dict(environment)}
        arguments = command, environment, self._output, fault
        self.process = _PROCESSES.Process(target=_run, args=arguments)
        self.process.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.join()

    def wait(self, status=0):
        with self:
            self.process.join(DEADLINE)
        assert status in (None, self.process.exitcode), self.output
        assert "Traceback" not in self.output or "on purpose" in self.output, self.output
        return self

    def send(self, signal):
        os.kill(self.process.pid, signal)
        return self

    @property
    def output(self):
        return Path(self._output).read_text()

    @property
    def met_its_fault(self):
        return _FAULT_FIRED in self.output

    @cached_property
    def pages(self):
        """The rows that can be results, by URL."""
        rows = read_corpus(self.data).to_pylist() if self.rows else []
        return {row["url"]: row for row in rows if not row["noindex"]}

    @cached_property
    def rows(self):
        """All rows ever written, old ones and tombstones too."""
        return _read(self.data / "corpus" / "pages")

    @cached_property
    def fetches(self):
        return _read(self.data / "corpus" / "fetches")

    def paths(self, site):
        """Those of a site's pages that can be results."""
        return {url[len(site.origin) :] for url in self.pages if url.startswith(site.url())}

    def last_fetch(self, url):
        return [row for row in self.fetches if row["url"] == url and row["kind"] != "witness"][-1]

    def outcome(self, url):
        return self.last_fetch(url)["outcome"]


def crawl(data, *seeds, status=0, **given):
    """A whole crawl, at full speed unless told otherwise, which must exit with `status`."""
    return Crawl(data, *seeds, **given).wait(status)


def wait_until(condition):
    deadline = time.monotonic() + DEADLINE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def _read(folder):
    if not any(folder.glob("*.parquet")):
        return []
    return pyarrow.dataset.dataset(folder).to_table().sort_by("fetched_at").to_pylist()


def _run(command, environment, output, fault):
    from scrapy.cmdline import execute

    os.environ.clear()
    os.environ.update(environment, SCRAPY_SETTINGS_MODULE="crawler.settings")
    sys.path += environment.get("PYTHONPATH", "").split(os.pathsep)
    with Path(output).open("w") as stream:
        os.dup2(stream.fileno(), sys.stdout.fileno())
        os.dup2(stream.fileno(), sys.stderr.fileno())
    if fault:
        local.disk = Fault(*fault, exits=True)
        local.disk._on_fire = lambda: print(_FAULT_FIRED, flush=True)
    execute(command)
