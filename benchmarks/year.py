"""A year's work at speed: `freshdex up` on a changing site of constant size, through 500 builds.

It is the real command, with its real crawl, builds and compactions. For speed, the supervisor
doesn't rest between jobs, and forks each from a process that has imported what it needs. Some pages
are rewritten after each job. Nothing is embedded.
"""

import argparse
import json
import math
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import psutil

from benchmarks.measuring import print_table
from crawler import cli
from crawler.supervisor import indexing, loop, maintenance, task
from crawler.supervisor.channel import ChildState
from crawler.supervisor.child import Child

_INSIDE = "--inside"
_REVISITS_PER_SECOND = 25
_WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("an", "el", "ir", "um") for c in "aeiou"]
_PERIODS = 10
_FORKS = multiprocessing.get_context("forkserver")
_PRELOADED = [
    *("indexlib.indexing.dataflow", "indexlib.indexing.convergence.amending"),
    *("indexlib.indexing.runner", "indexlib.maintenance.compaction", "indexlib.clicks.scoring"),
    *(
        "pyarrow.acero",
        "numpy.ma",
        "crawler.supervisor.loop",
        "crawler.cli",
        "benchmarks.measuring",
    ),
    *("psutil", "unittest.mock", "http.server", "urllib.request", "statistics"),
]


class Sample(NamedTuple):
    """The state after one build."""

    megabytes: float
    log_megabytes: float  # the frontier's write-ahead log, which SQLite reuses from 32 MiB on
    files: int
    server_megabytes: float
    crawl_megabytes: float
    build_seconds: float


@contextmanager
def _site(editions: list[int]) -> Iterator[str]:
    """Serves a page for each entry of the list, which says how often it has been rewritten."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1

        def do_GET(self) -> None:
            name = self.path[1:] or "0"
            if not name.isdecimal():
                return self._answer(404)
            tag = f'"{name}-{editions[int(name)]}"'
            if self.headers["If-None-Match"] == tag:
                return self._answer(304, tag)
            return self._answer(200, tag, _page(int(name), tag, len(editions)))

        def _answer(self, status: int, tag: str = '""', body: bytes = b"") -> None:
            self.send_response(status)
            self.send_header("ETag", tag)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def _page(number: int, tag: str, pages: int) -> bytes:
    text = " ".join(random.Random(tag).choices(_WORDS, k=300))
    targets = [(3 * number + n) % pages or "" for n in (1, 2, 3)]
    links = " ".join(f'<a href="/{target}">more</a>' for target in targets)
    return f"<title>Page {number}</title><main><p>{text}</p>{links}</main>".encode()


class _ForkedJob:
    """Stands in for the supervisor's `Child`, and is forked from a process that has the imports."""

    heard_at = progressed_at = math.inf

    def __init__(self, words: Sequence[str]) -> None:
        self.report, self.started_at = ChildState(), time.monotonic()
        self._process = _FORKS.Process(target=_run_job, args=[*words])
        self._process.start()

    def poll(self) -> int | None:
        return self._process.exitcode

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def stop(self, grace: float) -> None:
        self._process.join()


def _run_job(job: str, data: str) -> None:
    """Build or compact, and print a line with the CPU time."""
    started = time.process_time()
    maintenance.JOBS[job](data)
    print(json.dumps([job, time.process_time() - started]), flush=True)


def _up_at_speed(words: list[str]) -> int:
    def child(module: str, words: Sequence[str], environment: Mapping[str, str]) -> object:
        return Child(module, words, environment) if module == "scrapy" else _ForkedJob(words)

    _FORKS.set_forkserver_preload(_PRELOADED)
    with (
        patch.object(task, "Child", child),
        patch.multiple(indexing, REST_PER_BUILD_SECOND=0, REST_PER_COMPACTION_SECOND=0),
        patch.multiple(loop, POLL_SECONDS=0.05, LIST_SECONDS=0.05),
    ):
        return cli.main(["up", *words])


def _sample(data: Path, up: psutil.Process, build_seconds: float) -> Sample:
    sizes, crawl = {}, 0
    for folder, _, names in os.walk(data):
        for name in names:
            with suppress(FileNotFoundError):
                sizes[name] = Path(folder, name).stat().st_size
    for child in up.children():
        with suppress(psutil.Error):
            if "scrapy" in child.cmdline():
                crawl = sum(each.memory_info().rss for each in (child, *child.children()))
    log = sizes.get("frontier.sqlite-wal", 0)
    disk, server = sum(sizes.values()) - log, up.memory_info().rss
    return Sample(disk / 1e6, log / 1e6, len(sizes), server / 1e6, crawl / 1e6, build_seconds)


def year(data: Path, builds: int, pages: int, changes: int) -> Iterator[Sample]:
    """Yields a sample after each build that publishes a version."""
    editions, chance = [0] * pages, random.Random(0)
    with _site(editions) as seed:
        source = f'[[source]]\nname = "site"\nseeds = ["{seed}"]\ndelay = 0\n'
        (data / "freshdex.toml").write_text(f'{source}[embedding]\nmodel = "none"\n')
        command = [sys.executable, "-m", __spec__.name, _INSIDE, "--data", str(data), "--port", "0"]
        command += ["-s", f"REVISIT_BUDGET={_REVISITS_PER_SECOND * 86_400}"]
        command += ["-s", "CHUNK_MAX_SECONDS=0.5", "-s", "CRAWL_PROGRESS=0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up:
            try:
                assert up.stdout is not None
                address, version = up.stdout.readline().split()[-1], 0
                for line in filter(lambda line: line.startswith("["), up.stdout):
                    job, seconds = json.loads(line)
                    earlier, version = version, _version_searched(address, chance.choice(_WORDS))
                    for number in chance.sample(range(pages), changes):
                        editions[number] += 1
                    if job != "compact" and version != earlier:
                        yield _sample(data, psutil.Process(up.pid), seconds)
                        if not (builds := builds - 1):
                            return
                raise SystemExit("`freshdex up` ended early.")
            finally:
                up.terminate()
                up.communicate()


def _version_searched(address: str, word: str) -> int:
    with urllib.request.urlopen(f"{address}api/search?q={word}") as answer:
        return int(json.load(answer)["version"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builds", type=int, default=500)
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--changes", type=int, default=10, help="pages rewritten for each build")
    parser.add_argument("--data", type=Path, help="an empty folder, to look into afterwards")
    arguments = parser.parse_args()
    samples: list[Sample] = []
    with tempfile.TemporaryDirectory() as folder:
        data = arguments.data or Path(folder)
        for sample in year(data, arguments.builds, arguments.pages, arguments.changes):
            samples.append(sample)
            print(len(samples), *(f"{figure:.2f}" for figure in sample), file=sys.stderr)
    length = max(1, len(samples) // _PERIODS)
    rows = [
        (
            f"{start + 1}-{start + len(period)}",
            *map(statistics.fmean, zip(*period, strict=True)),
            max(sample.files for sample in period),
        )
        for start in range(0, len(samples), length)
        if (period := samples[start : start + length])
    ]
    header = ["Builds", "Disk, MB", "SQLite's log, MB", "Files", "Server, MB", "Crawl, MB"]
    title = f"{arguments.pages} pages, {arguments.changes} rewritten for each build; means"
    print_table(title, [*header, "Build, CPU s", "Most files"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == [_INSIDE]:
        sys.exit(_up_at_speed(sys.argv[2:]))
    main()
